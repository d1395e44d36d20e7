"""The commands from a user's captures to answers."""

import sys
from typing import Annotated

import typer
from typer import Argument, Context, Option

from rffbench import bench
from rffbench.bench.cli import options as o
from rffbench.bench.cli.stopping import resumable

app = typer.Typer()

Captures = Annotated[str, Argument(metavar="PATH", help="A folder, a manifest or a file.")]
Model = Annotated[str, Argument(help="A folder from `bench fit`.")]
Force = Annotated[bool, Option("--force", help="Replace the one that is there.")]
Hertz = Annotated[
    float | None, Option(metavar="HZ", help="For files that do not state it. Default: the model's.")
]
Plugins = Annotated[
    o.Texts, Option("--plugin", metavar="FILE.py", help="A plug-in that the model may run.")
]


@app.command()
def inspect(
    context: Context,
    captures: Captures,
    out: Annotated[
        o.Text, Option(metavar="DIR", help="Plot each device's spectrum and constellation.")
    ] = None,
    settings: o.Settings = None,
    split_by: o.SplitBy = None,
    test_on: o.TestOn = None,
    where: o.Where = None,
    store: o.Store = None,
    style: o.Format = "table",
) -> None:
    """Show what a dataset holds, and what would mislead."""
    from rffbench.reports.inspection import write_inspection

    write_inspection(bench.inspect(**o.given(context)), style, sys.stdout)


@app.command()
def fit(
    context: Context,
    captures: Captures,
    out: Annotated[str, Option(metavar="DIR", help="Where to save the model.")] = "model",
    force: Force = False,
    method: Annotated[
        o.Text, Option(metavar="NAME", help="From `bench list`, or FILE.py:Class. Default: auto.")
    ] = None,
    backbone: Annotated[o.Text, Option(metavar="NAME", help="The network, if it has one.")] = None,
    budget: o.Budget = None,
    settings: o.Settings = None,
    split_by: o.SplitBy = None,
    test_on: o.TestOn = None,
    where: o.Where = None,
    seed: Annotated[int, Option(metavar="N", help="Of every random choice.")] = 0,
    device: o.Device = None,
    workers: o.Workers = None,
    store: o.Store = None,
    style: o.Format = "table",
) -> None:
    """Train one model on all captures, and state the accuracy to expect."""
    with resumable():
        from rffbench.reports.expectation import expectation_table
        from rffbench.reports.writing import write

        expected = bench.fit(**o.given(context))
    write(expected, lambda: [expectation_table(expected)], style, sys.stdout)


@app.command()
def identify(
    context: Context,
    model: Model,
    signals: Annotated[list[str], Argument(metavar="PATH…", help="Files or folders.")],
    reject: Annotated[bool, Option(help='Answer "unknown" for a stranger.')] = True,
    dtype: Annotated[o.Text, Option(metavar="TYPE", help="For raw files of no known type.")] = None,
    sample_rate: Hertz = None,
    center_frequency: Hertz = None,
    plugins: Plugins = None,
    style: o.Format = "table",
) -> None:
    """Say which device sent each transmission. Exit 2 if a file could not be read."""
    from rffbench.bench.messages import Messages
    from rffbench.reports.answers import answer_tables
    from rffbench.reports.writing import write

    answers = bench.identify(**o.given(context))
    read, errors = (
        answers.filter(answers["error"].is_null()).drop("error"),
        answers["error"].drop_nulls(),
    )
    write(read, lambda: answer_tables(read) if len(read) else [], style, sys.stdout)
    for error in errors:
        Messages().say(f"error: {error}")
    raise typer.Exit(2 if len(errors) else 0)


@app.command()
def export(
    context: Context,
    model: Model,
    out: Annotated[o.Text, Option(metavar="FILE", help="Default: MODEL.onnx.")] = None,
    force: Force = False,
    plugins: Plugins = None,
) -> None:
    """Write a model as ONNX that takes raw I/Q windows."""
    print(bench.export(**o.given(context)))
