"""The commands that compare methods."""

import dataclasses
import json
import sys
from contextlib import nullcontext
from typing import Annotated, Literal

import typer
from typer import Argument, Context, Option

from rffbench import bench
from rffbench.bench.cli import options as o
from rffbench.bench.cli.stopping import resumable

app = typer.Typer()


@app.command("sweep", help="Tune each cell with Optuna, then score its winner on fresh seeds.")
@app.command("run", help="Train what is missing, log it, and print the leaderboard.")
def train(
    context: Context,
    experiment: o.Experiment = None,
    dataset: o.Dataset = None,
    method: o.Method = None,
    backbone: o.Backbone = None,
    labels: o.Labels = None,
    unlabeled: o.Unlabeled = None,
    counts: o.Counts = None,
    budget: o.Budget = None,
    settings: o.Settings = None,
    seeds: o.Seeds = None,
    first_seed: o.FirstSeed = None,
    split_by: o.SplitBy = None,
    test_on: o.TestOn = None,
    where: o.Where = None,
    score: o.Score = None,
    unknown: o.Unknown = None,
    trials: o.Trials = None,
    sampler: o.Sampler = None,
    tuning_seeds: o.TuningSeeds = None,
    prune: o.Prune = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the cells, what is finished, and the time left.")
    ] = False,
    device: o.Device = None,
    workers: o.Workers = None,
    cluster: o.Cluster = None,
    store: o.Store = None,
    style: o.Format = "table",
) -> None:
    given, tune = o.given(context, "dry_run"), context.info_name == "sweep"
    with nullcontext() if dry_run else resumable():
        from rffbench.reports.formats import write_results

        if dry_run:
            cells = bench.dry_run(tune=tune, **given)
        else:
            cells = bench.sweep(**given) if tune else bench.run(**given)
    write_results(cells, style, sys.stdout)
    crashes = (cells[key].sum() for key in ("crashed", "crashed_candidates") if key in cells)
    raise typer.Exit(1 if any(crashes) else 0)


@app.command()
def report(
    context: Context,
    experiment: o.Experiment = None,
    out: Annotated[
        o.Text, Option(metavar="DIR", help="Write tables, figures and a page with all of it.")
    ] = None,
    against: Annotated[
        o.Text, Option(metavar="METHOD", help="Add paired differences from this one.")
    ] = None,
    per_device: Annotated[
        bool, Option("--per-device", help="Add each device's accuracy, and macro F1.")
    ] = False,
    all_versions: Annotated[
        bool, Option("--all-versions", help="Also show cells that ran on older code.")
    ] = False,
    dataset: o.Dataset = None,
    method: o.Method = None,
    backbone: o.Backbone = None,
    labels: o.Labels = None,
    unlabeled: o.Unlabeled = None,
    counts: o.Counts = None,
    budget: o.Budget = None,
    settings: o.Settings = None,
    seeds: o.Seeds = None,
    first_seed: o.FirstSeed = None,
    split_by: o.SplitBy = None,
    test_on: o.TestOn = None,
    where: o.Where = None,
    score: o.Score = None,
    unknown: o.Unknown = None,
    trials: o.Trials = None,
    sampler: o.Sampler = None,
    device: o.Device = None,
    store: o.Store = None,
    style: o.Format = "table",
) -> None:
    """Tables and figures from the store, with no training.

    The options of `run` filter here, and have no defaults: left out, they admit everything.
    """
    from rffbench.reports.formats import write_results

    write_results(bench.report(**o.given(context)), style, sys.stdout, per_device)


@app.command()
def verify(
    run_id: Annotated[str, Argument(help="A trial's MLflow run id, or its start.")],
    plugins: Annotated[
        o.Texts, Option("--plugin", metavar="FILE.py:Class", help="A plug-in that it may run.")
    ] = None,
    dataset: Annotated[o.Text, Option(metavar="PATH", help="Where its files are now.")] = None,
    store: o.Store = None,
    style: Annotated[Literal["table", "json"], Option("--format")] = "table",
) -> None:
    """Train a logged trial again, and say what differs. Exit 1 if its result does."""
    verdict = bench.verify(run_id, plugins=plugins or (), dataset=dataset, store=store)
    print(json.dumps(dataclasses.asdict(verdict), indent=2) if style == "json" else verdict)
    raise typer.Exit(0 if verdict.identical else 1)


@app.command("list")
def list_(style: o.Format = "table") -> None:
    """Show the datasets, methods, backbones and experiments, with their settings."""
    from rffbench.reports.formats import write_components

    write_components(bench.components(), style, sys.stdout)


@app.command()
def ui(
    store: o.Store = None, port: Annotated[int, Option(metavar="N", help="On 127.0.0.1.")] = 5000
) -> None:
    """Open MLflow's interface on the store, for this machine only."""
    raise typer.Exit(bench.ui(store=store, port=port))
