"""One Optuna study for each cell, in a journal file."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import optuna
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.trial import FrozenTrial


class Studies:
    """The caller must be the journal's only writer."""

    def __init__(self, journal: Path) -> None:
        # A kill or a full disk leaves a lock or half a line, and Optuna recovers from neither well.
        Path(f"{journal}.lock").unlink(missing_ok=True)
        if journal.exists():
            os.truncate(journal, journal.read_bytes().rfind(b"\n") + 1)
        # The default lock is a symbolic link, which not every file system has.
        lock = JournalFileOpenLock(str(journal))
        self._storage = JournalStorage(JournalFileBackend(str(journal), lock))

    def record_defaults(self, name: str, value: float | None, links: Mapping[str, Any]) -> None:
        """Make the cell's defaults the one candidate of its study.

        `value` is a validation accuracy. Without one, the candidate stays waiting.
        """
        study = self._open(name)
        if [(trial.value, trial.user_attrs) for trial in study.trials] == [(value, links)]:
            return
        if study.trials:  # there are more seeds now
            study = self._emptied(name)
        study.enqueue_trial({}, user_attrs=dict(links))
        if value is not None:
            study.tell(study.ask(), value)

    def record_candidates(self, name: str, candidates: list[FrozenTrial]) -> None:
        """Make the study begin with these. It may hold more, from a longer search."""
        study = self._open(name)
        stored = study.get_trials(deepcopy=False)
        if any(_essence(a) != _essence(b) for a, b in zip(stored, candidates, strict=False)):
            study, stored = self._emptied(name), []  # one that crashed has now been trained
        study.add_trials(candidates[len(stored) :])

    def _emptied(self, name: str) -> optuna.Study:
        """A candidate that has been told cannot change."""
        optuna.delete_study(study_name=name, storage=self._storage)
        return self._open(name)

    def _open(self, name: str) -> optuna.Study:
        return optuna.create_study(
            storage=self._storage, study_name=name, direction="maximize", load_if_exists=True
        )


def _essence(trial: FrozenTrial) -> tuple[object, ...]:
    return trial.state, trial.value, trial.params, trial.user_attrs


@contextmanager
def quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
