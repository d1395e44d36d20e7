"""A store that is open for writing, with the workers that fill it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from rffbench.bench.messages import Messages
from rffbench.bench.planning.entry import Entry
from rffbench.bench.running.workforce import Workforce
from rffbench.bench.store.folder import Folder
from rffbench.bench.store.records import Record, is_finished, latest_trials, read_tagged
from rffbench.bench.store.runs import Runs
from rffbench.bench.store.studies import open_studies
from rffbench.bench.trials.spec import Trial
from rffbench.bench.workers.progress import TrialProgress
from rffbench.sweeps.studies import quiet_optuna


class Trainings:
    def __init__(self, folder: Folder, workforce: Workforce, messages: Messages) -> None:
        self.folder, self.machine, self.say = folder, workforce.machine, messages.say
        self.runs, self.studies = Runs(folder, self.say), open_studies(folder)
        self._workforce, self.progress = workforce, TrialProgress(messages)
        self._stored: dict[str, dict[int, Record]] = {}
        self._attempted: set[tuple[str, int]] = set()  # a crash is tried again by the next command

    def stored(self, entry: Entry) -> dict[int, Record]:
        """Every trial of its cell, by seed, after `missing` or `train` has looked."""
        return self._stored[entry.cell.key]

    def missing(self, entries: list[Entry]) -> list[tuple[Entry, Trial]]:
        self._read({entry.cell.key for entry in entries} - self._stored.keys())
        wanted = {(e.cell.key, t.seed): (e, t) for e in reversed(entries) for t in e.trials}
        lacking = [
            (entry, trial)
            for key, (entry, trial) in reversed(wanted.items())
            if key not in self._attempted and not is_finished(self.stored(entry).get(trial.seed))
        ]
        return sorted(lacking, key=lambda pair: pair[1].seed)  # one seed's share simulated captures

    def train(self, entries: list[Entry], later: int = 0) -> None:
        """The trials that the store lacks. At most `later` more follow, for the progress bar."""
        missing = self.missing(entries)
        owners = {(entry.cell.key, trial.seed): entry for entry, trial in missing}
        self.progress.expect(len(missing) + later)
        trials = [replace(trial, checkpoint=self._checkpoint(trial)) for _, trial in missing]
        for trial, result in self._workforce.run(trials, self.progress.under_way):
            entry = owners[trial.cell.key, trial.seed]
            self.runs.log(entry, trial, result)
            if result.outcome != "crashed":  # one whose process died goes on from it
                self._checkpoint(trial).unlink(missing_ok=True)
            self.progress.ended(entry, trial, result)
        self._attempted |= owners.keys()
        self._read({key for key, _ in owners})

    def describe(self, entries: list[Entry]) -> None:
        """So that a folder which was read the wrong way shows before the training, not after."""
        for line in dict.fromkeys(entry.data_summary for entry in entries):
            self.say(line)

    def place(self, trials: int) -> str:
        workers = min(trials, len(self.machine.workers))
        return f"on {self.machine.kind} in {self.machine.precision}, {workers} at a time"

    def _checkpoint(self, trial: Trial) -> Path:
        return self.folder.checkpoints / f"{trial.key}.pt"

    def _read(self, cells: set[str]) -> None:
        if cells:
            found = latest_trials(read_tagged(self.folder, "cell", cells))
            self._stored |= {cell: found[cell] for cell in cells}


@contextmanager
def open_trainings(folder: Folder, workforce: Workforce, messages: Messages) -> Iterator[Trainings]:
    with folder.writing(messages.say), quiet_optuna():
        trainings = Trainings(folder, workforce, messages)
        try:
            with trainings.progress, closing(workforce):
                yield trainings
        except KeyboardInterrupt:
            with suppress(Exception):  # or the next command does it
                trainings.runs.close_orphans()
            raise
