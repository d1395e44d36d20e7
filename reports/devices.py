"""Accuracy on each device, and macro F1."""

from rffbench.reports.accuracy import title
from rffbench.reports.lines import Cell, count_columns, lines_of
from rffbench.reports.table import Table

_NOTE = "Each device's windows that were named right, as a mean over the seeds."


def device_tables(cells: list[Cell]) -> list[Table]:
    """One for each count, with the devices down."""
    names = next((cell["device_names"] for cell in cells if cell["device_names"]), None)
    lines, tables = lines_of(cells).values(), []
    for count in count_columns(cells):
        column = [line[count] for line in lines if count in line and line[count]["per_device"]]
        if names and column:
            figures = zip(
                *([*cell["per_device"], cell["macro_f1"]] for cell in column), strict=True
            )
            rows = [
                [name, *("" if each is None else f"{each:.1f}" for each in row)]
                for name, row in zip([*names, "macro F1"], figures, strict=True)
            ]
            header = [cell["line"] for cell in column]
            heading = title(cells[0], f"{cells[0]['score']} accuracy (%) by device at {count}")
            tables.append(Table(heading, ["device", *header], rows, notes=[_NOTE], groups=header))
    return tables
