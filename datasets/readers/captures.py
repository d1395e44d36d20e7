"""Group what was found into captures, the units that are labelled and split."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.findings import Finding
from rffbench.datasets.types import Indices

_STRETCHES = 5  # the fewest that split 3:1:1
_GAP = 0.1  # of a stretch's windows, left out before the next one


@dataclass(frozen=True, slots=True)
class Part:
    finding: Finding
    starts: Indices  # of its windows


@dataclass(frozen=True, kw_only=True, slots=True)
class Capture:
    origin: str
    device: str | None
    parts: list[Part]
    samples: int
    transmissions: int
    silence: float
    stretch: bool = False

    def __len__(self) -> int:
        return sum(len(part.starts) for part in self.parts)

    def keeping(self, windows: Indices) -> Self:
        """Only the windows with these ascending numbers."""
        firsts = np.cumsum([0, *(len(part.starts) for part in self.parts)])
        bounds = pairwise(windows.searchsorted(firsts))
        parts = [
            Part(part.finding, part.starts[windows[begin:end] - first])
            for part, first, (begin, end) in zip(self.parts, firsts, bounds, strict=False)
            if begin < end
        ]
        return replace(self, parts=parts)


def with_shared_labels(found: list[Finding]) -> list[Finding]:
    """A recording with no label takes its capture's, or that could be on two sides of a split."""
    owners: dict[str, set[str]] = defaultdict(set)
    for recording in (each.recording for each in found):
        if recording.device is not None:
            owners[recording.capture].add(recording.device)

    def labelled(finding: Finding) -> Finding:
        recording = finding.recording
        if recording.device is not None or not (devices := owners.get(recording.capture)):
            return finding
        if len(devices) > 1:
            raise DataError(
                f"{recording.origin}: has no label, and several devices share its capture; "
                "give each capture a number of its own"
            )
        return replace(finding, recording=replace(recording, device=min(devices)))

    return list(map(labelled, found))


def captures_of(found: list[Finding], window: int) -> list[Capture]:
    """A labelled recording is one capture. Any other may hold many devices."""
    groups: dict[tuple[str | None, str], list[Finding]] = defaultdict(list)
    loose: list[Capture] = []
    for finding in found:
        recording = finding.recording
        if recording.device is not None or (recording.grouped and finding.spans):
            groups[recording.device, recording.capture].append(finding)
        else:
            loose += _transmissions(finding, window)
    return [_joined(group, window) for group in groups.values()] + loose


def silence(found: list[Finding], window: int) -> float:
    """The share of the windows that these recordings have room for, and that were not taken."""
    room = sum(max(1, finding.length // window) for finding in found)
    return max(0, 1 - sum(len(span.windows) for each in found for span in each.spans) / room)


def with_stretches(captures: list[Capture]) -> list[Capture]:
    """A device's sole capture is cut up, so that it has some to train on and some to test."""
    heard: dict[str | None, list[Capture]] = defaultdict(list)
    for capture in filter(len, captures):
        heard[capture.device].append(capture)
    sole = {id(own[0]) for device, own in heard.items() if device is not None and len(own) == 1}
    return [each for whole in captures for each in (_cut(whole) if id(whole) in sole else [whole])]


def _joined(found: list[Finding], window: int) -> Capture:
    nothing = np.empty(0, np.int64)
    return Capture(
        origin=found[0].recording.origin,
        device=found[0].recording.device,
        parts=[Part(f, np.concatenate([nothing, *(s.windows for s in f.spans)])) for f in found],
        samples=sum(each.recording.length for each in found),
        transmissions=sum(len(each.spans) for each in found),
        silence=silence(found, window),
    )


def _transmissions(finding: Finding, window: int) -> Iterator[Capture]:
    recording = finding.recording
    for span in finding.spans:
        start, stop = (at * recording.length // finding.length for at in (span.start, span.stop))
        yield Capture(
            origin=recording.origin + (f", at {start:,}" if len(finding.spans) > 1 else ""),
            device=None,
            parts=[Part(finding, span.windows)],
            samples=stop - start,
            transmissions=1,
            silence=max(0, 1 - len(span.windows) / max(1, (span.stop - span.start) // window)),
        )


def _cut(capture: Capture) -> list[Capture]:
    """In the silences between its transmissions, if it has enough of those."""
    total = len(capture)
    # Rows and files of one capture may adjoin, so only a silence within one is known to be a gap.
    sizes = [len(span.windows) for span in capture.parts[0].finding.spans]
    if len(capture.parts) == 1 and len(sizes) >= _STRETCHES:
        edges = np.arange(_STRETCHES + 1) * len(sizes) // _STRETCHES
        bounds, held = list(pairwise(np.cumsum([0, *sizes])[edges])), np.diff(edges).tolist()
    else:
        count = min(_STRETCHES, (total + 1) // 2)
        gap = max(1, round(_GAP * total / count))
        edges = np.arange(count + 1) * (total + gap) // count
        bounds, held = [(begin, end - gap) for begin, end in pairwise(edges)], [1] * count
    if len(bounds) < 2:
        return [capture]
    return [
        replace(
            capture.keeping(np.arange(begin, end)),
            origin=f"{capture.origin}, stretch {number + 1}",
            samples=int(capture.samples * (end - begin) // total),
            transmissions=held[number],
            stretch=True,
        )
        for number, (begin, end) in enumerate(bounds)
    ]
