"""Keep catalogues on disk. Their windows are memory-mapped, so that all workers share one copy."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from rffbench.datasets.dataset import DataError
from rffbench.datasets.inventory import CaptureFacts
from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.readers.catalogue import Catalogue
from rffbench.datasets.readers.recording import readable
from rffbench.datasets.readers.source import Source

_WINDOWS = ".windows"  # as .npy, a store inside the dataset's folder would be read as a device


def cached(
    folder: Path, settings: dict[str, object], source: Source, make: Callable[[], Catalogue]
) -> Catalogue:
    """One entry for each set of settings. It is replaced when a file or this package changes."""
    stamp = _hashed(_stamps(source))
    # `symbols` follows the budget and cuts only grids, so waveforms are not read again for it.
    of_waveforms, of_grids = (
        folder / f"{_hashed(each)}-{stamp}" for each in (settings | {"symbols": "any"}, settings)
    )
    if found := _load(of_waveforms) or _load(of_grids):
        return found
    made = make()
    entry = of_waveforms if len(made.preprocessing.shape) == 1 else of_grids
    try:
        _save(made, entry)
    except OSError as error:
        raise DataError(f"{folder}: cannot be written: {error.strerror or error}") from error
    return _load(entry) or made


def _hashed(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:20]


def _stamps(source: Source) -> list[object]:
    """The time of the last change shows an edit even where a copy has kept the modification's."""
    code = sorted(Path(__file__).parents[1].rglob("*.py"))
    stamps: list[object] = [hashlib.sha256(file.read_bytes()).digest() for file in code]
    with readable(source.origin):
        for file in (*source.files, *source.companions):
            status = file.stat()
            stamps.append((str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return stamps


def _save(made: Catalogue, entry: Path) -> None:
    from filelock import FileLock

    slot, _ = entry.name.split("-")
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_name(f"{slot}.lock")):
        if _load(entry):
            return
        # Unlinked and not overwritten, as another process may have one mapped.
        for stale in entry.parent.glob(f"{slot}-*"):
            stale.unlink()
        index = vars(replace(made, windows=made.windows[:0]))
        index |= {"facts": vars(made.facts), "preprocessing": asdict(made.preprocessing)}
        try:
            with entry.with_suffix(_WINDOWS).open("wb") as file:
                # `np.save` would hide why a write failed.
                windows = np.ascontiguousarray(made.windows)
                npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(windows))
                file.write(windows.data)
            # Last, and half of it does not parse: an entry that loads is whole.
            entry.with_suffix(".json").write_text(json.dumps(index, default=np.ndarray.tolist))
        except OSError:
            entry.with_suffix(_WINDOWS).unlink(missing_ok=True)  # a full disk gets its room back
            raise


def _load(entry: Path) -> Catalogue | None:
    try:
        index: dict[str, Any] = json.loads(entry.with_suffix(".json").read_bytes())
        windows = np.asarray(npy.open_memmap(entry.with_suffix(_WINDOWS), "r"))
    except (OSError, ValueError):
        return None
    facts = {
        name: np.array(values, object if isinstance(values[0], str) else None)
        for name, values in index["facts"].items()
    }
    return Catalogue(
        devices=tuple(index["devices"]),
        owners=np.array(index["owners"]),
        counts=np.array(index["counts"]),
        windows=windows,
        columns={name: np.array(values) for name, values in index["columns"].items()},
        facts=CaptureFacts(**facts),
        duplicates=tuple((copy, original) for copy, original in index["duplicates"]),
        preprocessing=Preprocessing(**index["preprocessing"]),
        silence=index["silence"],
        notes=tuple(index["notes"]),
        digest=index["digest"],
    )
