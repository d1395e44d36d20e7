"""Captures that a program holds as arrays."""

import csv
import hashlib
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rffbench.bench.errors import InputError, cause_of
from rffbench.datasets.readers.formats.layout import MISSING


@dataclass(frozen=True)
class Captures:
    """Stands wherever a dataset's path does. Each signal is a complex waveform of any length, or a
    grid. A device of None is no label; `columns` are a manifest's other columns."""

    signals: Sequence[ArrayLike] | NDArray[Any]
    devices: Sequence[object] | NDArray[Any]
    columns: Mapping[str, Sequence[object] | NDArray[Any]] = field(default_factory=dict)

    def saved_under(self, root: Path) -> Path:
        """The manifest of a copy, named by its content: workers and `verify` read from files."""
        signals = [_signal(each, f"signals[{n}]") for n, each in enumerate(self.signals)]
        table = {"path": [f"{number}.npy" for number in range(len(signals))]}
        for name, values in {"device": self.devices, **self.columns}.items():
            if len(values) != len(signals) or name == "path":
                raise InputError(f"{name}: should be a column with {len(signals):,} values")
            table[name] = ["" if str(value) in MISSING else str(value) for value in values]
        digest = hashlib.sha256(repr((table, [each.shape for each in signals])).encode())
        for signal in signals:
            digest.update(signal.data)
        manifest = root / digest.hexdigest()[:16] / "manifest.csv"
        try:
            if not manifest.exists():
                _write(manifest, table, signals)
        except OSError as error:
            if not manifest.exists():  # or another command has just saved the same
                raise InputError(f"{root}: cannot be written: {cause_of(error)}") from error
        return manifest


def _signal(samples: ArrayLike, name: str) -> NDArray[np.complex64]:
    """As its file holds it, where a grid needs an axis of rows."""
    array = np.asarray(samples)
    if array.dtype.kind != "c" or array.ndim not in (1, 2):
        raise InputError(
            f"{name}: should be a complex waveform or grid, and is {array.dtype} {array.shape}"
        )
    return np.ascontiguousarray(array[None] if array.ndim == 2 else array, np.complex64)


def _write(manifest: Path, table: dict[str, list[str]], signals: list[NDArray[Any]]) -> None:
    manifest.parents[1].mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=manifest.parents[1]) as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        for name, signal in zip(table["path"], signals, strict=True):
            np.save(draft / name, signal)
        with (draft / manifest.name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([table, *zip(*table.values(), strict=True)])
        draft.rename(manifest.parent)
