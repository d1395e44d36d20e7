"""What a run would train, and how long that would take here. Nothing is written."""

from collections import Counter, defaultdict
from contextlib import closing
from statistics import median

import polars as pl

from rffbench.bench.messages import Messages
from rffbench.bench.planning.entry import Entry
from rffbench.bench.running.workforce import Workforce
from rffbench.bench.store.folder import Folder
from rffbench.bench.store.records import Record, is_finished, latest_trials, read_tagged
from rffbench.bench.trials.spec import Trial
from rffbench.bench.trials.timing import time_trial
from rffbench.reports.workload import WORKLOAD_SCHEMA


def workload(
    entries: list[Entry], workforce: Workforce, folder: Folder, messages: Messages
) -> pl.DataFrame:
    """A row for each cell."""
    if folder.database.exists():
        folder.check_format()
    studies = read_tagged(folder, "optuna_study", (e.study for e in entries if e.search))
    cells = {entry.cell.key for entry in entries} | {run.tags["cell"] for run in studies}
    stored = latest_trials(read_tagged(folder, "cell", cells))
    by_study = defaultdict(list)
    for run in studies:
        by_study[run.tags["optuna_study"]].append(run)

    counts = [_count(entry, stored, by_study[entry.study]) for entry in entries]
    unfinished = [e for e, (trials, done) in zip(entries, counts, strict=True) if trials > done]
    seconds = _seconds_a_trial(unfinished, workforce, messages)
    rows = [
        entry.facts
        | {"trials": trials, "finished": done, "tuned": entry.search is not None}
        | {"seconds": seconds.get(entry.cell.key), "workers": len(workforce.machine.workers)}
        for entry, (trials, done) in zip(entries, counts, strict=True)
    ]
    return pl.DataFrame(rows, schema=WORKLOAD_SCHEMA)


def _count(
    entry: Entry, stored: dict[str, dict[int, Record]], study: list[Record]
) -> tuple[int, int]:
    """Its trials, at most, and how many of those are finished."""

    def finished(cell: str) -> int:
        return sum(is_finished(stored[cell].get(trial.seed)) for trial in entry.trials)

    if not (entry.search and entry.trials):
        return len(entry.trials), finished(entry.cell.key)
    wanted = entry.search.candidates
    candidates = [run for run in study if int(run.tags.get("optuna_candidate", wanted)) < wanted]
    tuned = {
        (run.tags["optuna_candidate"], run.seed)
        for run in candidates
        if is_finished(run) and "test_accuracy" not in run.metrics
    }
    done = Counter(candidate for candidate, _ in tuned)
    concluded = {
        run.tags["optuna_candidate"]
        for run in candidates
        if run.tags.get("state") in ("complete", "pruned")
    }
    left = sum(entry.search.seeds - done[n] for n in map(str, range(wanted)) if n not in concluded)
    finalists = [entry.cell.key, "the winner"]
    for run in study:
        if name := run.tags.get(f"trials.{entry.search.trials or 0}"):
            finalists = list({entry.cell.key, run.artifact(name)["winner_cell"]})
    trials = done.total() + left + len(finalists) * len(entry.seeds)
    return trials, done.total() + sum(map(finished, finalists))


def _seconds_a_trial(
    entries: list[Entry], workforce: Workforce, messages: Messages
) -> dict[str, float]:
    """By cell. Of cells that differ only in their counts, the smallest is timed."""
    kinds = defaultdict(list)
    for entry in entries:
        cell = entry.cell
        kinds[cell.data, entry.facts["settings"], cell.method.name, entry.facts["backbone"]].append(
            entry
        )
    timed = {min(kind, key=_size).cell.key: sorted(kind, key=_size) for kind in kinds.values()}
    if timed:
        messages.say(f"Timing the first seconds of {len(timed)} trials. Nothing is stored.")
    seconds = defaultdict(list)
    with closing(workforce):
        trials = [Trial(kind[0].cell, kind[0].seeds[0]) for kind in timed.values()]
        machine = workforce.machine
        company = len(machine.workers) if machine.kind == "cuda" else 1  # they slow each other
        copies = [trial for trial in trials for _ in range(company)]
        for trial, result in workforce.run(copies, job=time_trial):
            smallest, *_ = kind = timed[trial.cell.key]
            if result.error:
                messages.say(f"{smallest.name} crashed: {result.cause}")
                continue
            for entry in kind:
                growth = 1 if trial.cell.budget else _size(entry) / _size(smallest)
                seconds[entry.cell.key].append(growth * result.metrics["seconds"])
    return {cell: median(each) for cell, each in seconds.items()}


def _size(entry: Entry) -> int:
    """A paper's schedule is so many passes over its captures, so its time follows this."""
    whole = entry.facts["training_side"]
    labels = entry.cell.labels or whole
    unlabeled = whole - labels if entry.cell.unlabeled is None else entry.cell.unlabeled
    return int(max(labels, unlabeled) if entry.cell.method.build().uses_unlabeled else labels)
