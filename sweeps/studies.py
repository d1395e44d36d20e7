"""One Optuna study for each cell, in a journal file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import optuna
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.trial import TrialState


class Studies:
    def __init__(self, journal: Path) -> None:
        # The default lock is a symbolic link, which not every file system has.
        lock = JournalFileOpenLock(str(journal))
        self._storage = JournalStorage(JournalFileBackend(str(journal), lock))

    def record_defaults(self, name: str, value: float | None, links: Mapping[str, Any]) -> None:
        """Make the cell's defaults its study's first candidate, unless it has one.

        `value` is a validation accuracy. Without one, the candidate waits for a later call.
        """
        with _quiet():
            study = optuna.create_study(
                storage=self._storage, study_name=name, direction="maximize", load_if_exists=True
            )
            if not study.trials:
                study.enqueue_trial({}, user_attrs={"candidate": "defaults"})
            if value is not None and study.trials[0].state == TrialState.WAITING:
                candidate = study.ask()
                for key, link in links.items():
                    candidate.set_user_attr(key, link)
                study.tell(candidate, value)


@contextmanager
def _quiet() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
