"""The tables of a benchmark's results, and of `bench list`."""

from collections.abc import Iterator
from typing import TextIO

import polars as pl

from rffbench.reports.accuracy import accuracy_table
from rffbench.reports.devices import device_tables
from rffbench.reports.differences import difference_tables
from rffbench.reports.leaderboard import by_table
from rffbench.reports.lines import Cell
from rffbench.reports.sizes import SIZE_SCHEMA, size_table
from rffbench.reports.table import Table
from rffbench.reports.workload import WORKLOAD_SCHEMA, workload_table
from rffbench.reports.writing import Format, write


def write_results(
    results: pl.DataFrame, style: Format, file: TextIO, per_device: bool = False
) -> None:
    """A leaderboard, a dry run, or network sizes."""

    def tables() -> list[Table]:
        if results.schema == SIZE_SCHEMA:
            return [size_table(results)]
        if results.schema == WORKLOAD_SCHEMA:
            return [workload_table(results)]
        return [
            each for cells in by_table(results.to_dicts()) for each in tables_of(cells, per_device)
        ]

    write(results, tables, style, file)


def tables_of(cells: list[Cell], per_device: bool) -> list[Table]:
    """The accuracies of one table's cells, and what else was asked about them."""
    devices = device_tables(cells) if per_device else []
    return [accuracy_table(cells), *difference_tables(cells), *devices]


def write_components(components: pl.DataFrame, style: Format, file: TextIO) -> None:
    def tables() -> Iterator[Table]:
        for record in components.to_dicts():
            keys = ["key", "default", "help"]
            keys += ["space"] if any(each["space"] for each in record["settings"]) else []
            header = ["setting", "default", "meaning", "a sweep tries"][: len(keys)]
            rows = [[each[key] for key in keys] for each in record["settings"]]
            yield Table("{kind} {name}: {summary}".format(**record), header, rows, numeric=False)

    write(components, tables, style, file)
