"""What the command line does, as functions."""

import os
from collections.abc import Iterable, Mapping

import polars as pl

from rffbench.bench.catalogue import catalogue
from rffbench.bench.errors import InputError
from rffbench.bench.messages import Messages
from rffbench.bench.planning.machine import choose_machine
from rffbench.bench.planning.options import assignments, experiment_from
from rffbench.bench.planning.plan import plan
from rffbench.bench.sizes import measure_sizes
from rffbench.bench.store.folder import Folder
from rffbench.datasets.dataset import DataError
from rffbench.reports.leaderboard import leaderboard

PathLike = str | os.PathLike[str]
Names = str | Iterable[str]
Counts = int | str | Iterable[int | str]
Conditions = Mapping[str, object] | Names


def run(
    experiment: PathLike | None = None,
    *,
    dataset: PathLike | None = None,
    method: Names | None = None,
    backbone: Names | None = None,
    labels: Counts | None = None,
    unlabeled: Counts | None = None,
    seeds: int | None = None,
    first_seed: int | None = None,
    budget: str | int | None = None,
    settings: Mapping[str, object] | Names | None = None,
    split_by: str | None = None,
    test_on: Conditions | None = None,
    where: Conditions | None = None,
    score: str | None = None,
    device: str | None = None,
    workers: int | None = None,
    store: PathLike | None = None,
    quiet: bool = False,
) -> pl.DataFrame:
    """Train what is missing, log it, and return the leaderboard, with a row for each cell.

    The arguments are the options of `bench run`; `settings` is `--set`. Bad input raises
    `InputError` before any training. A trial that crashes raises nothing: see the column `crashed`.
    An experiment that measures sizes trains nothing, and returns those instead.
    """
    name = None if experiment is None else os.fspath(experiment)
    options = {
        "dataset": None if dataset is None else os.fspath(dataset),
        "method": method,
        "backbone": backbone,
        "labels": labels,
        "unlabeled": unlabeled,
        "seeds": seeds,
        "first_seed": first_seed,
        "budget": budget,
        "split_by": split_by,
        "test_on": test_on,
        "where": where,
        "score": score,
        "set": assignments(settings or {}),
    }
    checked = experiment_from(options, name)
    machine = choose_machine(device and str(device), workers, checked.set)
    try:
        if checked.measure == "size":
            return measure_sizes(checked)
        entries = plan(checked, machine)
    except (DataError, InputError) as error:
        raise InputError(f"{name}: {error}" if name else str(error)) from None

    from rffbench.bench.runner import complete  # MLflow is slow to import: check the input first

    return leaderboard(complete(entries, machine, Folder.locate(store), Messages(quiet)))


def components() -> pl.DataFrame:
    """The datasets, methods, backbones and experiments, with their settings."""
    return pl.DataFrame(list(catalogue()))


def ui(*, store: PathLike | None = None, port: int = 5000) -> int:
    """Serve MLflow's interface to this machine until interrupted, and return its exit status."""
    from rffbench.bench.store.ui import serve

    return serve(Folder.locate(store), port, Messages().say)
