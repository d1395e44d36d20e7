"""Train what the store lacks, and read every planned trial back from it."""

import textwrap
from contextlib import closing
from statistics import fmean
from typing import Any

import polars as pl

from rffbench.bench.errors import InputError
from rffbench.bench.messages import Messages
from rffbench.bench.planning.machine import Machine
from rffbench.bench.planning.plan import Entry
from rffbench.bench.store.folder import Folder
from rffbench.bench.store.runs import Logged, Runs
from rffbench.bench.trials.spec import Trial
from rffbench.bench.workers.pool import train
from rffbench.bench.workers.progress import TrialProgress
from rffbench.reports.leaderboard import TRIAL_SCHEMA
from rffbench.sweeps.studies import Studies


def complete(
    entries: list[Entry], machine: Machine, folder: Folder, messages: Messages
) -> pl.DataFrame:
    """A row for each trial, and one for each skipped cell."""
    with folder.writing(messages.say):
        runs, studies = Runs(folder), _open_studies(folder)
        planned = {entry.cell.key: entry for entry in entries if entry.trials}
        logged = {key: runs.trials(entry.cell) for key, entry in planned.items()}
        trials = [trial for entry in planned.values() for trial in entry.trials]
        trials.sort(key=lambda trial: trial.seed)  # trials of one seed share simulated captures
        missing = [trial for trial in trials if not _finished(trial, logged[trial.cell.key])]
        if missing:
            for line in dict.fromkeys(map(_describe_data, entries)):
                messages.say(line)
        messages.say(_announcement(len(trials), len(missing), machine, folder))

        progress = TrialProgress(len(missing), messages)
        with progress, closing(train(missing, machine, progress.under_way)) as results:
            for trial, result in results:
                runs.log(planned[trial.cell.key], trial.seed, result)
                progress.ended(planned[trial.cell.key], trial.seed, result)
        for key in {trial.cell.key for trial in missing}:
            logged[key] = runs.trials(planned[key].cell)
            runs.summarize(planned[key], logged[key].values())

        for key, entry in planned.items():
            _record_study(studies, entry, logged[key])
    rows = [row for entry in entries for row in _rows(entry, logged.get(entry.cell.key, {}))]
    return pl.DataFrame(rows, schema=TRIAL_SCHEMA)


def _finished(trial: Trial, logged: dict[int, Logged]) -> bool:
    return trial.seed in logged and logged[trial.seed].outcome != "crashed"


def _announcement(trials: int, missing: int, machine: Machine, folder: Folder) -> str:
    stored = f"{trials - missing} of {trials} trials are in {folder.root}."
    if not missing:
        return stored
    workers = min(missing, len(machine.workers))
    return (
        f"{stored} Training {missing} on {machine.kind} in {machine.precision}, "
        f"{workers} at a time."
    )


def _describe_data(entry: Entry) -> str:
    """So that a folder which was read the wrong way shows before the training, not after."""
    names = textwrap.shorten(", ".join(entry.devices), 200, placeholder=" …")
    return "{dataset} has {devices} devices: {}. {notes}".format(names, **entry.facts).strip()


def _open_studies(folder: Folder) -> Studies:
    try:
        return Studies(folder.journal)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder.journal}: is damaged ({error}); move it away, and it is made anew"
        ) from error


def _record_study(studies: Studies, entry: Entry, logged: dict[int, Logged]) -> None:
    """Over every seed of the cell that the store has scored."""
    scored = {seed: trial for seed, trial in sorted(logged.items()) if trial.metrics}
    links = {"seeds": list(scored), "mlflow_runs": [trial.run_id for trial in scored.values()]}
    accuracies = [trial.metrics.get("validation_accuracy") for trial in scored.values()]
    known = [accuracy for accuracy in accuracies if accuracy is not None]
    studies.record_defaults(entry.study, fmean(known) if known else None, links)


def _rows(entry: Entry, logged: dict[int, Logged]) -> list[dict[str, Any]]:
    side, rows = entry.facts["score"], []
    for trial in entry.trials:
        run = logged[trial.seed]
        scores = {name.removeprefix(f"{side}_"): value for name, value in run.metrics.items()}
        identity = {"seed": trial.seed, "run_id": run.run_id, "outcome": run.outcome}
        rows.append(scores | entry.facts | identity | {"cause": run.cause})
    return rows or [entry.facts]
