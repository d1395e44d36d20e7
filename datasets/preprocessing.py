"""All that turns a recording into windows."""

from dataclasses import dataclass
from enum import IntEnum
from math import inf, isfinite


class Noisiness(IntEnum):
    """How much a recording in which nothing stands out looks like a receiver's noise."""

    NONE = 0
    SHAPED = 1  # Gaussian, but filtered or with a cyclic prefix: OFDM, or a narrow receiver
    WHITE = 2


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    """Plain data: `Preprocessing(**json.loads(json.dumps(asdict(p)))) == p`.

    Frequencies are in Hz, and None where nothing says.
    """

    shape: tuple[int, ...]  # of a window
    sample_rate: float | None = None  # of the windows; other rates are converted to it
    recorded_rate: float | None = None  # assumed of a recording that does not say its own
    center_frequency: float | None = None  # of the receiver; other tunings are shifted to it
    offset: float = 0.0  # of the channel, from that centre
    bandwidth: float | None = None  # of the channel; None is all that the sample rate holds
    dtype: str | None = None  # assumed of a raw file whose name does not say
    bursts: bool = True  # cut windows from bursts only
    threshold_db: float = 5.0  # of a burst, over the noise floor
    gap: int = 4096  # samples of silence that end a transmission
    noisiness: int = Noisiness.NONE  # the most that passes as a signal
    capture_windows: int = 1024  # the most of one capture
    overlap: bool = False  # always take that many, overlapping if need be

    def __post_init__(self) -> None:
        object.__setattr__(self, "shape", tuple(self.shape))  # JSON makes it a list
        object.__setattr__(self, "noisiness", int(Noisiness(self.noisiness)))
        counts = (*self.shape, self.gap, self.capture_windows)
        rates = (self.sample_rate, self.recorded_rate, self.center_frequency, self.bandwidth)
        if not (
            len(self.shape) in (1, 2)
            and all(isinstance(count, int) and count > 0 for count in counts)
            and all(rate is None or 0 < rate < inf for rate in rates)
            and isfinite(self.offset + self.threshold_db)
        ):
            raise ValueError(f"a shape, count or frequency is out of range in {self}")
