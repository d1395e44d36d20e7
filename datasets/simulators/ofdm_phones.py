"""A stand-in for the OFDM paper's five phones, whose captures are private."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from rffbench.datasets import lte
from rffbench.datasets.dataset import Dataset
from rffbench.datasets.grids import GridSource, cutting_note
from rffbench.datasets.simulators import uplink
from rffbench.datasets.simulators.handset import Handset
from rffbench.datasets.simulators.modulation import constellation
from rffbench.datasets.types import Indices, Modulation, Samples, Signal
from rffbench.datasets.windows import cut, unit_power

CAPTURES = (62, 54, 60, 60, 49)
_OWNERS = np.repeat(np.arange(len(CAPTURES)), CAPTURES)
_SNR_SPREAD = 5.0  # dB either way, between captures
_LEVEL = 32.0  # the RMS value that the receiver's gain control sets, of a full scale of 127


@dataclass(frozen=True, kw_only=True)
class OfdmPhones(GridSource):
    """Five simulated LTE phones, as resource grids in the shape of the OFDM paper's."""

    modulation: Modulation = field(default="qpsk", metadata={"help": "Of the random data"})
    snr_db: float = field(
        default=20.0, metadata={"help": "Of a subcarrier; ±5 by capture", "ge": -100, "le": 300}
    )
    test_snr_db: float | None = field(
        default=None,
        metadata={"help": "Of validation and test, if not the same", "ge": -100, "le": 300},
    )
    dft_spread: bool = field(default=False, metadata={"help": "Precode as SC-FDMA does"})
    population: int = field(default=0, metadata={"help": "Which five phones are drawn", "ge": 0})
    identical: bool = field(
        default=False, metadata={"help": "Make every phone the first one, as a control"}
    )

    def open(self) -> Dataset:
        window = self.grid_window(lte.GRID)
        scored = self if self.test_snr_db is None else replace(self, snr_db=self.test_snr_db)
        return Dataset(
            devices=tuple(f"phone{phone}" for phone in range(len(CAPTURES))),
            owners=_OWNERS,
            signal=Signal(shape=window, modulation=self.modulation),
            windows=self._windows,
            scored_windows=None if scored is self else scored._windows,
            simulated=True,
            notes=cutting_note(lte.GRID, window),
        )

    def handset(self, phone: int) -> Handset:
        return Handset.draw(
            np.random.default_rng([self.population, 0 if self.identical else phone])
        )

    def subframes(self, rng: np.random.Generator) -> Samples:
        """What a phone means to send, `(subframes, symbols, subcarriers)`."""
        points = constellation(self.modulation).astype(np.complex64)
        data = rng.choice(points, (lte.SUBFRAMES, lte.SYMBOLS, lte.SUBCARRIERS))
        subframes = np.asarray(
            fft.fft(data, norm="ortho") if self.dft_spread else data, np.complex64
        )
        subframes[:, lte.REFERENCE_SYMBOLS] = uplink.reference_symbol()
        return subframes

    def receive(self, capture: int, seed: int) -> NDArray[np.int8]:
        """What the receiver stores, `(subframes, symbols, subcarriers, 2)` of I and Q."""
        rng = np.random.default_rng([seed, capture, *b"lte"])
        handset = self.handset(int(_OWNERS[capture]))
        sent = handset.transmit(uplink.modulate(self.subframes(rng)), rng)
        faded = uplink.fade(sent, rng)

        # Noise and gain both follow the received power, so that power cannot name a phone.
        snr = 10 ** ((self.snr_db + rng.uniform(-_SNR_SPREAD, _SNR_SPREAD)) / 10)
        noise_power = float(np.mean(np.abs(faded) ** 2)) / snr * uplink.FFT_SIZE / lte.SUBCARRIERS
        noise = rng.standard_normal(2 * len(faded), np.float32).view(np.complex64)
        received = uplink.demodulate(faded + noise * (noise_power / 2) ** 0.5)
        received *= _LEVEL / np.sqrt(np.mean(np.abs(received) ** 2))
        components = np.stack([received.real, received.imag], axis=-1)
        return np.asarray(components.round().clip(-128, 127), np.int8)

    def _windows(self, captures: Indices, seed: int) -> list[Samples]:
        _, symbols = self.grid_window(lte.GRID)
        grids = (lte.data_grid(_received(self, capture, seed)) for capture in captures)
        return [unit_power(cut(grid, symbols)) for grid in grids]


# Simulating all the captures takes seconds, and the trials of one seed share them.
_received = lru_cache(maxsize=len(_OWNERS))(OfdmPhones.receive)
