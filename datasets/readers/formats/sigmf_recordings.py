"""SigMF: a recording's annotations are its captures, and their `core:label` the device."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from typing import IO, Any

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.formats.raw import interleaved
from rffbench.datasets.readers.formats.sigmf_files import stored_in
from rffbench.datasets.readers.recording import Recording, parsing
from rffbench.datasets.windows import SHORTEST_WINDOW

_CONTESTED = "SigMF annotations that overlap one of another device are left out."
_CHANNELS = "Of a SigMF recording with several channels, only the first is read."


@dataclass
class _Annotated:
    start: int
    stop: int
    labels: set[str]


def read_sigmf(path: Path) -> Iterator[Recording]:
    with parsing(path, "SigMF"):
        for origin, metadata, file, size in stored_in(path):
            if "_metadata" in metadata:
                raise DataError(f"{origin}: is not valid SigMF; for ORACLE, use --dataset oracle")
            segments = list(_segments(origin, metadata, file, size))
            if metadata.get("annotations"):
                yield from _annotated(origin, metadata, segments)
            else:
                yield from segments


def _segments(
    origin: str, metadata: dict[str, Any], file: IO[bytes], size: int
) -> Iterator[Recording]:
    """The unbroken parts of a recording: a new tuning or a header starts another."""
    from sigmf.sigmffile import dtype_info

    about = metadata["global"]
    datatype, channels = dtype_info(about["core:datatype"]), about.get("core:num_channels", 1)
    components = channels * (2 if datatype["is_complex"] else 1)  # two real channels are I and Q
    width = components * datatype["component_size"]
    breaks: list[tuple[int, int, float | None]] = []  # sample, header bytes, frequency
    for segment in metadata.get("captures") or [{}]:
        header, frequency = segment.get("core:header_bytes", 0), segment.get("core:frequency")
        if not breaks or header or frequency not in (None, breaks[-1][2]):
            breaks.append((_start(metadata, segment) if breaks else 0, header, frequency))
    byte, end = 0, size - about.get("core:trailing_bytes", 0)
    for (first, header, frequency), after in zip(breaks, [*breaks[1:], None], strict=True):
        span = range(
            byte + header, byte := byte + header + (after[0] - first) * width if after else end
        )
        if not 0 <= span.start <= span.stop <= size:
            raise DataError(f"{origin}: truncated: a segment lies outside its {size:,} bytes")
        yield replace(
            interleaved(origin, file, span, datatype["component_dtype"], components),
            first=first,
            sample_rate=_hertz(origin, "core:sample_rate", about.get("core:sample_rate")),
            center_frequency=_hertz(origin, "core:frequency", frequency),
            notes=(_CHANNELS,) if components > 2 else (),
        )


def _annotated(
    origin: str, metadata: dict[str, Any], segments: list[Recording]
) -> Iterator[Recording]:
    firsts = [segment.first for segment in segments]
    spans = _spans(origin, metadata, firsts, firsts[-1] + segments[-1].length)
    agreed = [span for span in spans if len(span.labels) < 2]
    if spans and not agreed:
        raise DataError(f"{origin}: each of its annotations overlaps one with another label")
    if not spans:
        yield from segments
    for span in agreed:
        place = f"{origin}, sample {span.start:,}"
        for segment in segments[bisect_right(firsts, span.start) - 1 :]:
            if segment.first >= span.stop:
                break
            start, stop = max(0, span.start - segment.first), span.stop - segment.first
            yield replace(
                segment.part(start, min(stop, segment.length), place),
                capture=place,
                device=min(span.labels, default=None),
                notes=segment.notes + ((_CONTESTED,) if len(agreed) < len(spans) else ()),
            )


def _spans(origin: str, metadata: dict[str, Any], firsts: list[int], end: int) -> list[_Annotated]:
    """Annotations that share samples are joined, so that no sample is on two sides of a split."""
    spans = []
    for annotation in metadata["annotations"]:
        start = _start(metadata, annotation)
        segment_end = [*firsts, end][bisect_right(firsts, start)]
        stop = start + int(annotation.get("core:sample_count", segment_end - start))
        if not 0 <= start <= stop <= end:
            raise DataError(
                f"{origin}: truncated: an annotation spans samples {start:,} to {stop:,}, "
                f"and it holds {end:,}"
            )
        label = str(annotation.get("core:label") or "").strip()
        if stop - start >= SHORTEST_WINDOW:  # a shorter one only marks a moment
            spans.append(_Annotated(start, stop, {label} - {""}))
    labelled = _joined([span for span in spans if span.labels])
    stops = [span.stop for span in labelled]

    def is_apart(span: _Annotated) -> bool:
        following = bisect_right(stops, span.start)
        return following == len(labelled) or labelled[following].start >= span.stop

    return _joined(labelled + [span for span in spans if not span.labels and is_apart(span)])


def _joined(spans: list[_Annotated]) -> list[_Annotated]:
    joined: list[_Annotated] = []
    for span in sorted(spans, key=lambda span: span.start):
        if joined and span.start < joined[-1].stop:
            last = joined.pop()
            span = _Annotated(last.start, max(last.stop, span.stop), last.labels | span.labels)
        joined.append(span)
    return joined


def _start(metadata: dict[str, Any], entry: dict[str, Any]) -> int:
    """Indices count from `core:offset`, though some writers count from 0 regardless."""
    offset = int(metadata["global"].get("core:offset", 0))
    first = (metadata.get("captures") or [{}])[0].get("core:sample_start", offset)
    return int(entry["core:sample_start"]) - (offset if first >= offset else 0)


def _hertz(origin: str, key: str, value: Any) -> float | None:
    if value and not 0 < float(value) < inf:
        raise DataError(f"{origin}: {key} must be a positive number; it is {value}")
    return float(value) if value else None
