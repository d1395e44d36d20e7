"""What the headers say, before any samples are read."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import prod

from rffbench.datasets.dataset import DataError
from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.readers.detection.tuning import rate_ratio
from rffbench.datasets.readers.recording import MOST_RECORDINGS, MOST_SAMPLES, check_limit
from rffbench.datasets.readers.source import Source, counted
from rffbench.datasets.windows import SHORTEST_WINDOW, window_length

Rate = float | None  # None where a file does not say

_MOST_NAMED = 3


@dataclass(frozen=True)
class Survey:
    source: Source
    sizes: Counter[tuple[tuple[int, ...], Rate]] = field(default_factory=Counter)
    frequencies: Counter[float] = field(default_factory=Counter)
    files: dict[Rate, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def rates(self) -> list[float]:
        return sorted(filter(None, self.files))

    def rate(self, told: float | None = None) -> float | None:
        """The one that all share."""
        if len(rates := {*self.rates, told} - {None}) < 2:
            return next(iter(rates), None)
        found = [f"{rate:,.10g} Hz in {_some(self.files[rate])}" for rate in self.rates]
        found += [f"dataset.sample_rate says {told:,.10g} Hz"] if told else []
        raise DataError(
            f"{self.source.origin}: the sample rates differ: {'; '.join(found)}. "
            "Name a rate to convert to, with --set dataset.resample=…"
        )

    def frequency(self, assumed_rate: float | None) -> float | None:
        """The commonest tuning, if every other is near enough to be shifted to it."""
        if not self.frequencies:
            return None
        ((usual, _),) = self.frequencies.most_common(1)
        reach = min(self.rates, default=assumed_rate or 0) / 4
        return usual if all(abs(other - usual) <= reach for other in self.frequencies) else None

    def notes(self, how: Preprocessing) -> tuple[str, ...]:
        notes: tuple[str, ...] = ()
        if self.rates and how.recorded_rate:
            text = f"Files that state no sample rate, taken as {how.recorded_rate:,.10g} Hz"
            notes += counted(text, len(self.files.get(None, ())))
        if len(self.frequencies) > 1 and how.center_frequency:
            notes += (f"Files with another tuning are shifted to {how.center_frequency:,.10g} Hz.",)
        elif len(self.frequencies) > 1:
            notes += ("The files' centre frequencies lie far apart, so each keeps its own.",)
        return notes

    def shape(self, rate: float | None = None, assumed: float | None = None) -> tuple[int, ...]:
        """Of a window at this rate, or of the shortest grid."""
        if grids := [shape for shape, _ in self.sizes if len(shape) > 1]:
            return min(grids, key=lambda shape: shape[-1])
        lengths: Counter[int] = Counter()
        for ((length,), own), count in self.sizes.items():
            own = own or assumed
            lengths[int(length * rate_ratio(own, rate)) if own and rate else length] += count
        return (max(SHORTEST_WINDOW, window_length(lengths.elements())),)


def survey(source: Source) -> Survey:
    found, devices, recordings, samples = Survey(source), set(), 0, 0
    for file in source.files:
        rates = set()
        for recording in source.read(file):
            check_limit(source.origin, recordings := recordings + 1, MOST_RECORDINGS, "recordings")
            samples += prod(recording.shape)
            found.sizes[recording.shape, recording.sample_rate] += 1
            found.frequencies.update(filter(None, [recording.center_frequency]))
            rates.add(recording.sample_rate)
            devices.add(recording.device)
        check_limit(source.origin, samples, MOST_SAMPLES, "samples")
        for rate in rates:
            found.files[rate].append(str(file))
    if len(names := devices - {None}) < 2:
        held = f"only one device, {names.pop()!r}" if names else "no labelled captures"
        raise DataError(
            f"{source.origin}: holds {held}; telling devices apart needs at least two, named by "
            "sub-folders, a manifest, SigMF's core:label or an array 'device'"
        )
    return found


def _some(files: list[str]) -> str:
    more = f" and {len(files) - _MOST_NAMED:,} more" if len(files) > _MOST_NAMED else ""
    return ", ".join(files[:_MOST_NAMED]) + more
