"""Train each cell as it is set."""

from statistics import fmean

from rffbench.bench.planning.entry import Entry
from rffbench.bench.results import Facts, trial_row
from rffbench.bench.running.trainings import Trainings
from rffbench.bench.store.records import Record
from rffbench.bench.trials.spec import FIRST_TUNING_SEED


def run_cells(entries: list[Entry], trainings: Trainings) -> list[Facts]:
    """A row for each trial, and one for each skipped cell."""
    planned = {entry.cell.key: entry for entry in entries if entry.trials}
    total = sum(len(entry.trials) for entry in planned.values())
    missing = len(trainings.missing(entries))
    stored = f"{total - missing} of {total} trials are in {trainings.folder.place}."
    if missing:
        trainings.describe(entries)
        stored += f" Training {missing} {trainings.place(missing)}."
    trainings.say(stored)

    trainings.train(entries)
    for entry in planned.values():
        trials = reporting_trials(entry, trainings)
        trainings.runs.summarize(entry, trials.values())
        _record_study(entry, trials, trainings)
    return [row for entry in entries for row in _rows(entry, trainings.stored(entry))]


def reporting_trials(entry: Entry, trainings: Trainings) -> dict[int, Record]:
    """Every seed of the cell that the store has, but for those that tuned."""
    stored = sorted(trainings.stored(entry).items())
    return {seed: trial for seed, trial in stored if seed < FIRST_TUNING_SEED}


def _record_study(entry: Entry, trials: dict[int, Record], trainings: Trainings) -> None:
    scored = {seed: trial for seed, trial in trials.items() if trial.metrics}
    links = {"seeds": list(scored), "mlflow_runs": [trial.run_id for trial in scored.values()]}
    accuracies = [trial.metrics.get("validation_accuracy") for trial in scored.values()]
    known = [accuracy for accuracy in accuracies if accuracy is not None]
    trainings.studies.record_defaults(entry.study, fmean(known) if known else None, links)


def _rows(entry: Entry, stored: dict[int, Record]) -> list[Facts]:
    return [trial_row(entry.facts, stored[trial.seed]) for trial in entry.trials] or [entry.facts]
