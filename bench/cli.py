"""The `bench` command. It parses, calls the API and prints; imports wait, to keep `--help` fast."""

import atexit
import gc
import io
import signal
import sys
from typing import Annotated, Literal

import typer
from typer import Option

from rffbench import bench

app = typer.Typer(
    help="Benchmark RF fingerprinting with few labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Store = Annotated[
    str | None,
    Option(metavar="DIR", help="Where everything is kept. Default: BENCH_STORE, or bench-runs."),
]
Format = Annotated[
    Literal["table", "json", "csv", "markdown", "latex"],
    Option("--format", metavar="NAME", help="table, json, csv, markdown or latex."),
]


@app.command()
def run(
    experiment: Annotated[
        str | None,
        typer.Argument(help="A built-in experiment or a TOML file. Options override it."),
    ] = None,
    dataset: Annotated[
        str | None,
        Option(metavar="NAME|PATH", help="A built-in dataset, or your files. Default: pa-awgn."),
    ] = None,
    method: Annotated[
        list[str] | None, Option(metavar="NAME,…", help="Or FILE.py:Class. Default: all.")
    ] = None,
    backbone: Annotated[
        list[str] | None, Option(metavar="NAME,…", help="Default: by the data and the budget.")
    ] = None,
    labels: Annotated[
        list[str] | None,
        Option(metavar="N|all,…", help="Labelled captures a device. Default: up to 10."),
    ] = None,
    unlabeled: Annotated[
        list[str] | None,
        Option(metavar="N|all,…", help="Unlabelled ones. Default: the rest, or 100 on pa-awgn."),
    ] = None,
    seeds: Annotated[int | None, Option(metavar="K", help="Seeds 0 to K-1. Default: 3.")] = None,
    first_seed: Annotated[int | None, Option(metavar="N", help="Shift the seeds.")] = None,
    budget: Annotated[
        str | None,
        Option(metavar="NAME|N", help="smoke, quick (default), standard, paper, or N windows."),
    ] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any setting of `bench list`.")
    ] = None,
    split_by: Annotated[
        str | None, Option(metavar="COLUMN", help="Test on values of it that training never saw.")
    ] = None,
    test_on: Annotated[
        list[str] | None, Option(metavar="COLUMN=V,…", help="The same, with those values named.")
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="COLUMN=V,…", help="Use only these captures.")
    ] = None,
    score: Annotated[
        str | None, Option(metavar="SIDE", help="test (default), or validation while you develop.")
    ] = None,
    device: Annotated[
        str | None, Option(metavar="NAME", help="cpu, cuda or cuda:N. Default: the GPUs, if any.")
    ] = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Trials at once. Default: one a core, or one a GPU.")
    ] = None,
    store: Store = None,
    style: Format = "table",
) -> None:
    """Train what is missing, log it, and print the leaderboard."""
    from rffbench.reports.formats import write_results

    cells = bench.run(
        experiment,
        dataset=dataset,
        method=method,
        backbone=backbone,
        labels=labels,
        unlabeled=unlabeled,
        seeds=seeds,
        first_seed=first_seed,
        budget=budget,
        settings=settings,
        split_by=split_by,
        test_on=test_on,
        where=where,
        score=score,
        device=device,
        workers=workers,
        store=store,
    )
    write_results(cells, style, sys.stdout)
    raise typer.Exit(1 if "crashed" in cells and cells["crashed"].sum() else 0)


@app.command("list")
def list_(style: Format = "table") -> None:
    """Show the datasets, methods, backbones and experiments, with their settings."""
    from rffbench.reports.formats import write_components

    write_components(bench.components(), style, sys.stdout)


@app.command()
def ui(
    store: Store = None, port: Annotated[int, Option(metavar="N", help="On 127.0.0.1.")] = 5000
) -> None:
    """Open MLflow's interface on the store, for this machine only."""
    raise typer.Exit(bench.ui(store=store, port=port))


def main() -> None:
    # Torch and MLflow import a million objects. Searching them for garbage, again and again and
    # then once more at exit, would be a third of a run that has nothing to train.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as for Ctrl-C
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # tables hold ± and ×, whatever the locale
    try:
        app()
    except bench.InputError as error:
        from rffbench.bench.messages import Messages

        Messages().say(f"error: {error}")
        sys.exit(2)
