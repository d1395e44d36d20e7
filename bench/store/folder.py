"""Where a store's files lie, their format version, and who may write to them."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from rffbench.bench.addresses import Address
from rffbench.bench.errors import InputError
from rffbench.bench.outputs import write_file
from rffbench.bench.paths import user_path
from rffbench.bench.store.failures import as_store_errors
from rffbench.bench.store.services import mlflow_server, optuna_database

FORMAT = 1
EXPERIMENT = "rffbench"  # in MLflow
EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}


def sqlite_uri(database: Path) -> str:
    return f"sqlite:///{quote(database.as_posix(), safe='/:')}"


def store_root(store: str | os.PathLike[str] | None) -> Path:
    return user_path(store or os.environ.get("BENCH_STORE") or "bench-runs").resolve()


@dataclass(frozen=True)
class Folder:
    root: Path
    server: Address | None = None  # MLflow's, in place of `database` and `artifacts`
    studies: Address | None = None  # Optuna's database, in place of `journal`

    @classmethod
    def locate(cls, store: str | os.PathLike[str] | None) -> "Folder":
        """With the servers that the environment names."""
        return cls(store_root(store), mlflow_server(), optuna_database())

    @property
    def place(self) -> str:
        """Of the runs, for messages."""
        return f"{self.server} ({self.server.setting})" if self.server else str(self.root)

    @property
    def database(self) -> Path:
        return self.root / "mlflow.db"

    @property
    def artifacts(self) -> Path:
        return self.root / "artifacts"

    @property
    def journal(self) -> Path:
        return self.root / "optuna.journal"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def checkpoints(self) -> Path:
        return self.root / "checkpoints"

    @property
    def arrays(self) -> Path:
        return self.root / "arrays"

    @property
    def marker(self) -> Path:
        return self.root / "store.json"

    def check_readable(self) -> None:
        if self.server:
            return
        if not self.database.is_file():
            raise InputError(f"store {self.root}: holds no runs; `bench run` makes some")
        self.check_format()

    def check_format(self) -> None:
        try:
            version = json.loads(self.marker.read_text())["format"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self.marker}: cannot be read: {error}") from error
        if version != FORMAT:
            raise InputError(
                f"store {self.root}: has format {version}, and this rffbench reads {FORMAT}; "
                "upgrade rffbench"
            )

    def check_writable(self) -> None:
        try:
            for path in (self.artifacts, self.checkpoints):
                path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"store {self.root}: cannot be written: {error.strerror}") from error
        for path in (self.root, self.artifacts, self.database, self.journal):
            if path.exists() and not os.access(path, os.W_OK):
                raise InputError(f"store {self.root}: cannot be written: {path} is read-only")

    @contextmanager
    def writing(self, say: Callable[[str], None]) -> Iterator[None]:
        """Create the folder if need be, and be its only writer."""
        self.check_writable()
        lock = FileLock(self.root / "lock")
        try:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                say(f"Waiting for another command to finish with {self.root}.")
                lock.acquire()
        except OSError as error:
            raise InputError(f"store {self.root}: cannot be written: {error.strerror}") from error
        with as_store_errors(self):
            try:
                if not self.marker.exists():
                    write_file(self.marker, f"{json.dumps({'format': FORMAT})}\n".encode())
                self.check_format()
                yield
            finally:
                lock.release()
