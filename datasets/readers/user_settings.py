"""The settings of a user's own captures, in files or in memory."""

from dataclasses import dataclass, field, replace

from rffbench.datasets.dataset import Dataset
from rffbench.datasets.grids import GridSource
from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.readers.reader import Reader
from rffbench.datasets.readers.survey import Survey
from rffbench.datasets.types import Modulation
from rffbench.datasets.windows import SHORTEST_WINDOW


@dataclass(frozen=True, kw_only=True)
class UserCaptures(GridSource, Reader):
    sample_rate: float | None = field(
        default=None, metadata={"help": "In Hz, where the files do not say", "gt": 0}
    )
    resample: float | None = field(
        default=None, metadata={"help": "Convert every file to this rate, in Hz", "gt": 0}
    )
    center_frequency: float | None = field(
        default=None,
        metadata={"help": "Of the receiver, in Hz; files that say another are shifted", "gt": 0},
    )
    offset: float = field(default=0.0, metadata={"help": "Of the channel from the centre, in Hz"})
    bandwidth: float | None = field(
        default=None, metadata={"help": "Of the channel, in Hz", "gt": 0}
    )
    bursts: bool = field(default=True, metadata={"help": "Cut windows from bursts only"})
    threshold_db: float = field(
        default=Preprocessing.threshold_db,
        metadata={"help": "Of a burst, over the noise floor", "ge": 3, "le": 100},
    )
    gap: int = field(
        default=Preprocessing.gap,
        metadata={"help": "Samples of silence that end a transmission", "ge": 1, "le": 2**36},
    )
    window: int | None = field(
        default=None,
        metadata={
            "help": "Samples of a waveform's window: 1024, or the captures' usual length if less",
            "ge": SHORTEST_WINDOW,
            "le": 2**16,
        },
    )
    modulation: Modulation | None = field(
        default=None, compare=False, metadata={"help": "If you know it"}
    )
    phase_locked: bool = field(
        default=False,
        compare=False,
        metadata={"help": "The receiver has removed the carrier's phase"},
    )

    def open(self) -> Dataset:
        dataset = super().open()
        signal = replace(dataset.signal, modulation=self.modulation, phase_locked=self.phase_locked)
        return replace(dataset, signal=signal)

    def preprocessing(self, found: Survey) -> Preprocessing:
        if self.resample and (self.sample_rate or len(found.rates) > 1):
            recorded = self.sample_rate
        else:
            recorded = found.rate(self.sample_rate)
        rate = self.resample or recorded
        shape = found.shape(rate, recorded)
        return Preprocessing(
            shape=self.grid_window(shape) if len(shape) > 1 else (self.window or shape[0],),
            sample_rate=rate,
            recorded_rate=recorded,
            center_frequency=self.center_frequency or found.frequency(recorded),
            offset=self.offset,
            bandwidth=self.bandwidth,
            bursts=self.bursts,
            threshold_db=self.threshold_db,
            gap=self.gap,
            capture_windows=self.capture_windows,
        )
