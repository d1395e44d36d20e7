"""What a trial takes along to a machine that has none of the user's files."""

import hashlib
import pickle
import platform
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from rffbench.bench.errors import InputError, as_input_errors, cause_of
from rffbench.bench.outputs import write_file
from rffbench.bench.planning.components import is_built_in
from rffbench.bench.trials.code import code_digest, source_digests
from rffbench.bench.trials.data import hold, open_dataset
from rffbench.bench.trials.fitting import Job, Progress
from rffbench.bench.trials.references import is_file
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.spec import Cell, Component, Trial
from rffbench.datasets.dataset import Dataset

HOST = "host"  # in the environment of each result that a trial's process handed back itself

_CHUNK_BYTES = 2**25


class Refusal(Result):
    """From a machine that has other code or data. It is not to be filed."""


class Parcel:
    """A dataset of files as one file: its catalogue, and then all of its windows."""

    def __init__(self, cell: Cell) -> None:
        with as_input_errors():
            dataset: Dataset = cell.dataset.build().open()
        if dataset.digest != cell.data:
            raise InputError(f"{cell.dataset.name}: changed after this run began")
        self._windows = dataset.windows(np.arange(len(dataset.owners)), 0)
        self._catalogue = pickle.dumps(vars(dataset) | {"windows": list(map(len, self._windows))})
        self.name = hashlib.sha256(self._catalogue).hexdigest()[:24]  # it holds their digest

    @staticmethod
    def suits(cell: Cell) -> bool:
        """A plug-in's windows may depend on the seed, so it must open its own data."""
        return bool(cell.data) and is_built_in(cell.dataset)

    def chunks(self) -> Iterator[bytearray]:
        chunk = bytearray(self._catalogue)
        for windows in self._windows:
            chunk += windows.tobytes()
            if len(chunk) >= _CHUNK_BYTES:
                yield chunk
                chunk = bytearray()
        yield chunk


@lru_cache(1)
def _unpacked(parcel: Path) -> Dataset:
    """Its windows are memory-mapped, so that a worker's processes share one copy."""
    with parcel.open("rb") as file:
        parts = pickle.load(file)
        samples = np.asarray(np.memmap(parcel, np.complex64, "r", file.tell()))
    held = np.split(samples.reshape(-1, *parts["signal"].shape), np.cumsum(parts["windows"]))
    return Dataset(**parts | {"windows": lambda wanted, _seed: [held[each] for each in wanted]})


@dataclass(frozen=True)
class Cargo:
    parcel: str | None  # its name; the content is sent to each worker once
    plugins: dict[str, bytes]  # by path: plug-in files, and what they import from beside them
    sources: dict[str, str]  # the digest of each module that the trial should run

    @classmethod
    def of(cls, cell: Cell, parcel: Parcel | None) -> "Cargo":
        parts = _parts(cell).values()
        sources = source_digests(*parts)
        folders = [Path(part.module).parent for part in parts if is_file(part.module)]
        files: list[Path] = []
        for module in sources:
            depth = 0 if is_file(module) else module.count(".")
            path = Path(module if is_file(module) else _origin(module))
            if path.parents[depth + (path.stem == "__init__")] in folders:
                files += [path, *(path.parents[n] / "__init__.py" for n in range(depth))]
        plugins = {str(path): path.read_bytes() for path in files if path.exists()}
        return cls(parcel.name if parcel else None, plugins, sources)

    def unload(self, trial: Trial, depot: Path) -> tuple[Trial, str]:
        """The trial as it runs here, and what now stands before its plug-ins' paths."""
        if all(_holds(Path(path), source) for path, source in self.plugins.items()):
            return trial, ""  # a shared file system, where they also find their other files
        root = str(depot / hashlib.sha256(repr(self.plugins).encode()).hexdigest()[:24])
        for path, source in self.plugins.items():
            if not _holds(Path(root + path), source):
                write_file(Path(root + path), source)
        moved: dict[str, Any] = {
            kind: replace(part, reference=root + part.reference)
            for kind, part in _parts(trial.cell).items()
            if is_file(part.module)
        }
        return replace(trial, cell=replace(trial.cell, **moved)), root

    def run(
        self, job: Job, depot: Path, root: str, trial: Trial, device: str, progress: Progress
    ) -> Result:
        """In the trial's own process."""
        try:
            self._check_code(trial.cell)
            if self.parcel:
                hold(trial.cell.dataset, _unpacked(depot / self.parcel))
            elif trial.cell.data:
                _check_data(trial.cell)
        except InputError as error:
            return Refusal(outcome="crashed", error=str(error))
        result = job(trial, device, progress)
        sources = {name.removeprefix(root): digest for name, digest in result.sources.items()}
        environment = result.environment | {HOST: platform.node()}
        return replace(result, sources=sources, environment=environment)

    def _check_code(self, cell: Cell) -> None:
        parts = _parts(cell).values()
        for part in parts:
            try:
                part.build()
            except Exception as error:
                problem = f"cannot load {part.name}: {cause_of(error)}"
                raise InputError(f"{problem}; install there what it needs") from None
        if code_digest(*parts) != cell.code:
            here = source_digests(*parts).items()
            others = [name for name, digest in here if digest not in self.sources.values()]
            raise InputError(
                f"has other code than this run began with, in {', '.join(others[:3]) or 'a file'}; "
                "install the same version everywhere"
            )


def _check_data(cell: Cell) -> None:
    try:
        open_dataset(cell)
    except Exception as error:
        raise InputError(
            f"cannot open the same {cell.dataset.name}: {cause_of(error)}; the files of a plug-in "
            "dataset are not sent, so each worker needs them under the same path"
        ) from None


def _parts(cell: Cell) -> dict[str, Component]:
    parts = {"dataset": cell.dataset, "method": cell.method, "backbone": cell.backbone}
    return {kind: part for kind, part in parts.items() if part}


def _origin(module: str) -> str:
    spec = find_spec(module)
    assert spec
    return str(spec.origin)


def _holds(path: Path, content: bytes) -> bool:
    try:
        return path.read_bytes() == content
    except OSError:
        return False
