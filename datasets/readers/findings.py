"""Read every sample once: hash each recording, and find its transmissions."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Never

import numpy as np

from rffbench.datasets.dataset import DataError
from rffbench.datasets.preprocessing import Noisiness, Preprocessing
from rffbench.datasets.readers.detection.scan import Span, scan
from rffbench.datasets.readers.detection.tuning import tune
from rffbench.datasets.readers.recording import Recording
from rffbench.datasets.readers.source import Source

_RARE = 0.05


@dataclass(frozen=True, kw_only=True, slots=True)
class Finding:
    """What one recording holds."""

    recording: Recording  # closed, so that its file can leave memory
    file: Path
    place: int  # among the recordings of its file
    length: int  # at the windows' rate
    spans: list[Span]
    noisiness: Noisiness
    cut_out: bool  # the user has cut it out as a signal, so it is one whatever it looks like
    content: bytes


def findings(source: Source, how: Preprocessing) -> Iterator[Finding]:
    for file in source.files:
        for place, recording in enumerate(source.read(file)):
            yield _finding(recording, file, place, how)


def _finding(recording: Recording, file: Path, place: int, how: Preprocessing) -> Finding:
    stream, content = tune(recording, how).held(), hashlib.sha256()
    spans, noisiness = scan(
        recording, stream, how, lambda samples: content.update(np.ascontiguousarray(samples).data)
    )
    return Finding(
        recording=replace(recording, fetch=_closed),
        file=file,
        place=place,
        length=stream.length,
        spans=spans,
        noisiness=noisiness,
        cut_out=recording.row is not None or stream.length <= how.shape[-1],
        content=content.digest(),
    )


def usual_noisiness(found: list[Finding]) -> Noisiness:
    """The most that must pass as a signal, for the labelled captures to pass.

    A few that look like white noise have missed their bursts. Where most do, the signals are like
    that: spread in spectrum, or at a very low SNR.
    """
    labelled = [each for each in found if each.recording.device is not None and each.spans]
    white = [each for each in labelled if each.noisiness == Noisiness.WHITE]
    if len(white) > len(labelled) / 2 or sum(f.cut_out for f in white) > len(labelled) * _RARE:
        return Noisiness.WHITE
    is_shaped = any(each.noisiness == Noisiness.SHAPED for each in labelled)
    return Noisiness.SHAPED if is_shaped else Noisiness.NONE


def without_noise(found: list[Finding], most: int) -> list[Finding]:
    return [f if f.noisiness <= most or f.cut_out else replace(f, spans=[]) for f in found]


def distinct(found: list[Finding]) -> tuple[list[Finding], list[tuple[str, str]]]:
    """One of each set of identical recordings, so that none can cross a split; and the copies."""
    first: dict[bytes | int, Finding] = {}
    copies = []
    for number, each in enumerate(sorted(found, key=lambda f: f.recording.device is None)):
        # Silence can be the same everywhere without being a copy.
        original = first.setdefault(each.content if each.spans else number, each).recording
        if each.recording.device not in (original.device, None):
            raise DataError(
                f"{each.recording.origin}: is identical to {original.origin}, "
                "which has another device's label; remove one of them"
            )
        if original is not each.recording:
            copies.append((each.recording.origin, original.origin))
    return list(first.values()), copies


def _closed(_start: int, _stop: int) -> Never:
    raise ValueError("the recording's file is closed")
