"""From a source to all that a dataset needs of it."""

import hashlib
from dataclasses import dataclass, replace
from math import prod

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.dataset import Column, DataError
from rffbench.datasets.grids import cutting_note
from rffbench.datasets.inventory import CaptureFacts
from rffbench.datasets.preprocessing import Noisiness, Preprocessing
from rffbench.datasets.readers.caps import capped
from rffbench.datasets.readers.captures import (
    Capture,
    captures_of,
    silence,
    with_shared_labels,
    with_stretches,
)
from rffbench.datasets.readers.findings import (
    Finding,
    distinct,
    findings,
    usual_noisiness,
    without_noise,
)
from rffbench.datasets.readers.gathering import gather
from rffbench.datasets.readers.source import Source, counted
from rffbench.datasets.types import NO_DEVICE, Indices, Samples

USUAL_SAMPLES = 2**26  # of all windows: 512 MB, of which training holds a few copies
_MOST_NAMED = 5


@dataclass(frozen=True, kw_only=True)
class Catalogue:
    devices: tuple[str, ...]
    owners: Indices
    counts: Indices
    windows: Samples  # of all captures, one after another
    columns: dict[str, Column]
    facts: CaptureFacts
    duplicates: tuple[tuple[str, str], ...]
    preprocessing: Preprocessing
    silence: float
    notes: tuple[str, ...]
    digest: str


def catalogue(source: Source, how: Preprocessing, total_windows: int | None) -> Catalogue:
    found = with_shared_labels(list(findings(source, how)))
    devices = sorted({each.recording.device for each in found if each.recording.device is not None})
    how = replace(how, noisiness=usual_noisiness(found))
    found, duplicates = distinct(without_noise(found, how.noisiness))
    whole = with_stretches(captures_of(found, how.shape[-1]))
    _check_heard(devices, whole, how)
    total = total_windows or USUAL_SAMPLES // prod(how.shape)
    captures = capped(whole, how.capture_windows, total)

    windows, power, clipped = gather(source, captures, how)
    numbers = {None: NO_DEVICE} | {name: number for number, name in enumerate(devices)}
    owners = np.array([numbers[capture.device] for capture in captures])
    counts, columns = np.array([len(capture) for capture in captures]), _columns(captures)
    digest = hashlib.sha256(repr((devices, how.shape, how.sample_rate, list(columns))).encode())
    for array in (owners, counts, *columns.values(), windows):
        digest.update(array.data)
    return Catalogue(
        devices=tuple(devices),
        owners=owners,
        counts=counts,
        windows=windows,
        columns=columns,
        facts=_facts(captures, power, clipped),
        duplicates=tuple(duplicates),
        preprocessing=how,
        silence=silence(found, how.shape[-1]),
        notes=(
            *counted("Identical copies left out", len(duplicates)),
            *_reading_notes(found, how),
            *_capture_notes(whole, captures, how.capture_windows, total),
        ),
        digest=digest.hexdigest(),
    )


def _check_heard(devices: list[str], captures: list[Capture], how: Preprocessing) -> None:
    for device in sorted(set(devices) - {capture.device for capture in captures if len(capture)}):
        origin = next(capture.origin for capture in captures if capture.device == device)
        cause = (
            "only zeros or noise; for weak or noise-like signals, lower dataset.threshold_db "
            "or set dataset.bursts=false"
            if how.bursts and len(how.shape) == 1
            else "only zeros"
        )
        raise DataError(f"{origin}: like every capture of device {device!r}, it holds {cause}")


def _columns(captures: list[Capture]) -> dict[str, Column]:
    """Those on which the recordings of each capture agree."""
    known = [[part.finding.recording.columns for part in capture.parts] for capture in captures]
    columns = {}
    for name in sorted({name for parts in known for part in parts for name in part}):
        values = [{part.get(name, "") for part in parts} for parts in known]
        if all(len(value) == 1 for value in values):
            columns[name] = np.array([value.pop() for value in values])
    return columns


def _facts(
    captures: list[Capture], power: NDArray[np.float64], clipped: NDArray[np.float64]
) -> CaptureFacts:
    firsts = [capture.parts[0].finding for capture in captures]
    return CaptureFacts(
        path=np.array([str(first.file) for first in firsts], object),
        origin=np.array([capture.origin for capture in captures], object),
        samples=np.array([capture.samples for capture in captures]),
        sample_rate=np.array([first.recording.sample_rate for first in firsts], float),
        center_frequency=np.array([first.recording.center_frequency for first in firsts], float),
        transmissions=np.array([capture.transmissions for capture in captures]),
        power_db=10 * np.log10(np.maximum(power, np.finfo(np.float32).tiny)),
        clipped=clipped,
        silence=np.array([capture.silence for capture in captures], float),
        stretch=np.array([capture.stretch for capture in captures]),
    )


def _reading_notes(found: list[Finding], how: Preprocessing) -> list[str]:
    notes = list(dict.fromkeys(note for each in found for note in each.recording.notes))
    short = sum(each.length < how.shape[-1] for each in found)
    notes += counted("Captures repeated to fill a window", short)
    empty = sum(each.recording.device is None and not each.spans for each in found)
    notes += counted("Unlabelled recordings with no burst", empty)
    if len(how.shape) > 1:
        notes += cutting_note(found[0].recording.shape, how.shape)
    if how.noisiness == Noisiness.WHITE:
        notes += ["The signals look like noise, so noise is taken for a signal too."]
    return notes


def _capture_notes(whole: list[Capture], kept: list[Capture], each: int, total: int) -> list[str]:
    empty = sum(not len(capture) for capture in kept)
    notes = [*counted("Captures with no burst found, which count as wrong when tested", empty)]
    if cut := sorted({str(capture.device) for capture in kept if capture.stretch}):
        more = f" and {len(cut) - _MOST_NAMED:,} more" if len(cut) > _MOST_NAMED else ""
        notes += [
            f"Train and test share the sole recording of {', '.join(cut[:_MOST_NAMED])}{more}: "
            "it is cut into stretches, which flatters the accuracy."
        ]
    if (used := sum(map(len, kept))) < (available := sum(map(len, whole))):
        notes += [
            f"An even sample of {used:,} of {available:,} windows is used: "
            f"at most {each:,} a capture and {total:,} in all."
        ]
    return [*notes, *counted("Captures left out to meet that", len(whole) - len(kept))]
