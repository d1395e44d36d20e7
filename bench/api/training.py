"""Train, tune, foresee a run, and check one. MLflow is slow to import, so input comes first."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Unpack

import polars as pl

from rffbench.bench.api.options import Names, Options, PathLike, experiment_options, store_of
from rffbench.bench.errors import InputError, as_input_errors
from rffbench.bench.messages import Messages
from rffbench.bench.planning.options import experiment_from, request_for
from rffbench.bench.planning.plan import plan
from rffbench.bench.running.workforce import Workforce, open_workforce
from rffbench.bench.sizes import measure_sizes
from rffbench.bench.store.folder import Folder
from rffbench.reports.leaderboard import TRIAL_SCHEMA, leaderboard
from rffbench.sweeps.experiment import Experiment

if TYPE_CHECKING:
    from rffbench.bench.running.verify import Verdict

_USUAL_TRIALS = 16


def run(experiment: PathLike | None = None, **options: Unpack[Options]) -> pl.DataFrame:
    """Train what is missing, log it, and return the leaderboard, with a row for each cell.

    Bad input raises `InputError` before any training. A trial that crashes raises nothing: see the
    column `crashed`. An experiment that measures sizes trains nothing, and returns those instead.
    """
    checked = experiment_from(stated := experiment_options(options), experiment)
    folder, messages = store_of(options), Messages(options.get("quiet", False))
    with _workforce(checked, options, messages) as workforce:
        with _reading(experiment, messages):
            if checked.measure == "size":
                return measure_sizes(checked)
            entries = plan(checked, workforce.machine, folder.cache)

        from rffbench.bench.running.cells import run_cells
        from rffbench.bench.running.sweep import Sweep
        from rffbench.bench.running.trainings import open_trainings

        with open_trainings(folder, workforce, messages) as trainings:
            if checked.tunes:
                rows = Sweep(entries, trainings, request_for(experiment, stated)).run()
            else:
                rows = run_cells(entries, trainings)
    return leaderboard(pl.DataFrame(rows, schema=TRIAL_SCHEMA))


def sweep(experiment: PathLike | None = None, **options: Unpack[Options]) -> pl.DataFrame:
    """`run`, with 16 candidates a cell or the whole grid, unless `trials` is stated."""
    return run(experiment, **_tuning(experiment, options))


def dry_run(
    experiment: PathLike | None = None, *, tune: bool = False, **options: Unpack[Options]
) -> pl.DataFrame:
    """The cells of `run`, or with `tune` of `sweep`: their trials, those that are finished, and the
    seconds that one takes here. Nothing is stored."""
    from rffbench.bench.running.dry_run import workload

    options = _tuning(experiment, options) if tune else options
    checked = experiment_from(experiment_options(options), experiment)
    folder, messages = store_of(options), Messages(options.get("quiet", False))
    with _workforce(checked, options, messages) as workforce:
        with _reading(experiment, messages):
            if checked.measure == "size":
                raise InputError("--dry-run: it trains nothing as it is")
            entries = plan(checked, workforce.machine, folder.cache)
        return workload(entries, workforce, folder, messages)


def verify(
    run_id: str,
    *,
    plugins: Names = (),
    dataset: PathLike | None = None,
    store: PathLike | None = None,
    quiet: bool = False,
) -> "Verdict":
    """Train a logged trial again from its record, and say what differs.

    `dataset` is where its files are now. A plug-in's file is run only if `plugins` names it.
    """
    from rffbench.bench.running.verify import verify_trial

    trusted = [plugins] if isinstance(plugins, str) else list(plugins)
    path = None if dataset is None else os.fspath(dataset)
    return verify_trial(Folder.locate(store), run_id, trusted, path, Messages(quiet))


def _tuning(experiment: PathLike | None, options: Options) -> Options:
    checked = experiment_from(experiment_options(options), experiment)
    if "trials" in checked.model_fields_set:
        return options
    return {**options, "trials": "all" if checked.sampler == "grid" else _USUAL_TRIALS}


def _workforce(
    checked: Experiment, options: Options, messages: Messages
) -> AbstractContextManager[Workforce]:
    cluster, device, workers = options.get("cluster"), options.get("device"), options.get("workers")
    return open_workforce(cluster, device and str(device), workers, checked.set, messages.say)


@contextmanager
def _reading(experiment: PathLike | None, messages: Messages) -> Iterator[None]:
    """Inside it, a fault of the input is put down to the experiment's file."""
    with as_input_errors(experiment), messages.reading():
        yield
