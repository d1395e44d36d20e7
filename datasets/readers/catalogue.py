"""Turn recordings into a dataset: drop copies and silence, and group the rest into captures."""

import hashlib
from pathlib import Path

import numpy as np

from rffbench.datasets.dataset import Column, DataError, Dataset
from rffbench.datasets.grids import cutting_note
from rffbench.datasets.readers.recording import Contents, Recording
from rffbench.datasets.types import NO_DEVICE, Samples, Signal
from rffbench.datasets.windows import audible, unit_power

_SHORTEST_SHARE = 1 / 8  # of a window


def catalogue(path: Path, contents: Contents, signal: Signal) -> Dataset:
    devices = sorted({r.device for r in contents.recordings if r.device is not None})
    if len(devices) < 2:
        found = f"only one device, {devices[0]!r}" if devices else "no labelled captures"
        raise DataError(f"{path}: holds {found}; telling devices apart needs at least two")
    numbers = {name: number for number, name in enumerate(devices)}

    recordings = _distinct(contents.recordings)
    captures: dict[tuple[str | None, str], list[Recording]] = {}
    for recording in recordings:
        captures.setdefault((recording.device, recording.capture), []).append(recording)
    owners = np.array([NO_DEVICE if device is None else numbers[device] for device, _ in captures])
    windows, dropped = zip(*(_windows(parts, signal) for parts in captures.values()), strict=True)

    columns = _columns(list(captures.values()))

    layout = (devices, signal, list(columns), [len(kept) for kept in windows])
    digest = hashlib.sha256(repr(layout).encode())
    for array in (owners, *columns.values(), *windows):
        digest.update(array.tobytes())
    notes = contents.notes
    if copies := len(contents.recordings) - len(recordings):
        notes += (f"Identical copies left out: {copies:,}.",)
    if short := sum(part.samples.shape[-1] < signal.shape[-1] for part in recordings):
        notes += (f"Captures repeated to fill a window: {short:,}.",)
    if signal.kind == "grid":
        notes += cutting_note(recordings[0].samples.shape, signal.shape)
    return Dataset(
        devices=tuple(devices),
        owners=owners,
        signal=signal,
        windows=lambda wanted, _seed: [windows[capture] for capture in wanted],
        digest=digest.hexdigest(),
        silence=sum(dropped) / (sum(dropped) + sum(map(len, windows))),
        notes=notes,
        columns=columns,
    )


def _distinct(recordings: list[Recording]) -> list[Recording]:
    """One of each set of identical recordings, so that no copy can cross a split."""
    first: dict[bytes | int, Recording] = {}
    for row, recording in enumerate(sorted(recordings, key=lambda r: r.device is None)):
        samples = recording.samples
        # Zeros are the same everywhere without being copies.
        content = hashlib.sha256(samples.tobytes()).digest() if samples.any() else row
        original = first.setdefault(content, recording)
        if recording.device not in (original.device, None):
            raise DataError(
                f"{recording.origin}: is identical to {original.origin}, "
                "which has another device's label; remove one of them"
            )
    return list(first.values())


def _columns(captures: list[list[Recording]]) -> dict[str, Column]:
    """Those on which the recordings of each capture agree."""
    return {
        name: np.array([parts[0].columns[name] for parts in captures])
        for name in captures[0][0].columns
        if all(len({part.columns[name] for part in parts}) == 1 for parts in captures)
    }


def _windows(capture: list[Recording], signal: Signal) -> tuple[Samples, int]:
    """A capture's windows, and how many more were silent."""
    length = signal.shape[-1]
    for recording in capture:
        if recording.samples.shape[-1] < length * _SHORTEST_SHARE:
            raise DataError(
                f"{recording.origin}: truncated: it holds {len(recording.samples)} samples, "
                f"under an eighth of a window of {length}"
            )
    pieces, silences = zip(*(audible(part.samples, length) for part in capture), strict=True)
    kept = np.concatenate(pieces)
    if not len(kept):
        raise DataError(f"{capture[0].origin}: holds no signal, only zeros")
    return unit_power(kept), sum(silences)
