"""The table of networks' parameters and operations."""

import polars as pl

from rffbench.reports.table import Table, published_note

SIZE_SCHEMA = pl.Schema(
    dict.fromkeys(("row", "backbone", "windows", "caveats"), pl.String)
    | dict.fromkeys(("devices", "parameters", "flops"), pl.Int64)
    | dict.fromkeys(("published_parameters", "published_flops"), pl.Float64)
    | {"published_source": pl.String}
)

# Heading, column, decimals.
_FIGURES = (
    ("parameters", "parameters", 2),
    ("published", "published_parameters", 2),
    ("FLOPs", "flops", 0),
    ("published", "published_flops", 0),
)


def size_table(sizes: pl.DataFrame) -> Table:
    figures = [figure for figure in _FIGURES if sizes[figure[1]].is_not_null().any()]
    rows = [
        [": ".join(filter(None, [size["backbone"], size["row"]])), size["windows"]]
        + ["" if size[key] is None else f"{size[key] / 1e6:,.{n}f} M" for _, key, n in figures]
        for size in sizes.to_dicts()
    ]
    notes = ["One forward pass of the convolutions and the head, at two FLOPs a multiply-add."]
    notes += dict.fromkeys(line for caveats in sizes["caveats"] for line in caveats.splitlines())
    notes += map(published_note, sizes["published_source"].drop_nulls().unique())
    header = ["network", "input", *(heading for heading, *_ in figures)]
    return Table("Network sizes", header, rows, notes=notes)
