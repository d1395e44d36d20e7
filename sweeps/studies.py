"""One Optuna study for each cell, in a journal file or in PostgreSQL."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import optuna
from optuna.storages import BaseStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.trial import FrozenTrial

Turn = Callable[[], AbstractContextManager[object]]  # within it, nobody else writes

_LOCK = int.from_bytes(b"rffbench")  # any number that all writers agree on
_CONNECT_SECONDS = 5


class Studies:
    def __init__(self, storage: BaseStorage, turn: Turn = nullcontext) -> None:
        self._storage, self._turn = storage, turn

    @classmethod
    def in_journal(cls, journal: Path) -> "Studies":
        """The caller must be its only writer."""
        # A kill or a full disk leaves a lock or half a line, and Optuna recovers from neither well.
        Path(f"{journal}.lock").unlink(missing_ok=True)
        if journal.exists():
            os.truncate(journal, journal.read_bytes().rfind(b"\n") + 1)
        # The default lock is a symbolic link, which not every file system has.
        lock = JournalFileOpenLock(str(journal))
        return cls(JournalStorage(JournalFileBackend(str(journal), lock)))

    @classmethod
    def in_postgresql(cls, uri: str) -> "Studies":
        """Writers on any machine take turns, also at making the tables."""
        import sqlalchemy

        options: dict[str, Any] = {"connect_args": {"connect_timeout": _CONNECT_SECONDS}}
        locks = sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool, **options)

        @contextmanager
        def turn() -> Iterator[None]:
            with locks.begin() as connection:
                connection.execute(sqlalchemy.select(sqlalchemy.func.pg_advisory_xact_lock(_LOCK)))
                yield

        with turn():  # a connection may have been dropped during hours of training
            return cls(RDBStorage(uri, options | {"pool_pre_ping": True}), turn)

    def record_defaults(self, name: str, value: float | None, links: Mapping[str, Any]) -> None:
        """Make the cell's defaults the one candidate of its study.

        `value` is a validation accuracy. Without one, the candidate stays waiting.
        """
        with self._turn():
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
        with self._turn():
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
