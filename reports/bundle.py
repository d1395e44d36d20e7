"""Every file of a report: tables, records, figures, and one page that holds them all."""

import base64
import io
from collections.abc import Callable
from importlib.resources import files
from typing import Any, TextIO

import jinja2
import polars as pl

from rffbench.reports.figures.canvas import drawing
from rffbench.reports.figures.gallery import Details, plots_of
from rffbench.reports.formats import tables_of
from rffbench.reports.leaderboard import by_table
from rffbench.reports.lines import values
from rffbench.reports.text import printable
from rffbench.reports.writing import write_records, write_tables

PAGE = "report.html"
_ONLY_FOR_CELLS = ("command", "device_names", "caveats", "fixed", "older_trials", "failures")


def report_files(
    trials: pl.DataFrame, cells: pl.DataFrame, details: Details, per_device: bool
) -> dict[str, bytes]:
    """By their paths in a report's folder."""
    contents: dict[str, bytes] = {}
    sections: list[dict[str, Any]] = []
    for number, table in enumerate(by_table(cells.to_dicts()), start=1):
        figures = []
        with drawing():
            for plot in plots_of(table, details):
                name, drawn = f"figures/{number}-{plot.name}", plot.files()
                contents |= {f"{name}.{suffix}": content for suffix, content in drawn.items()}
                image = base64.b64encode(drawn["svg"]).decode()
                figures.append({"name": name, "caption": plot.caption, "image": image})
        commands = dict.fromkeys(c for text in values(table, "command") for c in text.split("\n"))
        sections.append(
            {"tables": tables_of(table, per_device), "figures": figures, "commands": commands}
        )

    tables = [table for section in sections for table in section["tables"]]
    trials = trials.drop(*_ONLY_FOR_CELLS)
    return contents | {
        PAGE: _page(sections).encode(),
        "tables.md": _written(write_tables, tables, "markdown"),
        "tables.tex": _written(write_tables, tables, "latex"),
        "cells.csv": _written(write_records, cells, "csv"),
        "cells.json": _written(write_records, cells, "json"),
        "trials.csv": _written(write_records, trials, "csv"),
    }


def _page(sections: list[dict[str, Any]]) -> str:
    template = files("rffbench.reports").joinpath("page.html").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(str(value)),
    )
    return environment.from_string(template).render(sections=sections)


def _written(write: Callable[[Any, str, TextIO], None], content: object, style: str) -> bytes:
    write(content, style, file := io.StringIO())
    return file.getvalue().encode()
