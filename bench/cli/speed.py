"""The command that times training."""

import sys
from typing import Annotated

import typer
from typer import Context, Option

from rffbench import bench
from rffbench.bench.cli import options as o

app = typer.Typer()


@app.command()
def speed(
    context: Context,
    method: Annotated[
        o.Texts,
        Option(metavar="NAME,…", help="Of augmented, proposal, fixmatch and contrastive."),
    ] = None,
    budget: Annotated[str, Option(metavar="NAME|N", help="Windows a trial.")] = "8000",
    rounds: Annotated[int, Option(metavar="N", help="Each has a seed for each worker.")] = 2,
    settings: Annotated[
        o.Texts,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="dataset.length, backbone.width, train.batch_size or hardware.precision.",
        ),
    ] = None,
    device: o.Device = None,
    workers: o.Workers = None,
    style: o.Format = "table",
) -> None:
    """Time our training beside a textbook PyTorch loop."""
    from rffbench.reports.speed import speed_table
    from rffbench.reports.writing import write

    cells = bench.speed(**o.given(context))
    write(cells, lambda: [speed_table(cells)], style, sys.stdout)
