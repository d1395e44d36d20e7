"""What sets one phone's transmitter apart from another's.

Each range ends at the limit that 3GPP TS 36.101 (section 6.5) gives a handset. It limits the
amplifier and the phase noise only through the error vector, 12.5% for 16QAM, and their ranges
keep the total under that.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from rffbench.datasets.simulators import uplink
from rffbench.datasets.types import Samples

CARRIER = 1.95e9  # Hz, in band 1
_WANDER = 0.02e-6  # of the frequency error between captures, as the phone tracks its cell
_LOOP_BANDWIDTH = 20e3  # Hz: phase noise is flat below it, and falls above


@dataclass(frozen=True, kw_only=True)
class Handset:
    image: complex  # IQ imbalance, as the gain of the mirrored signal
    leakage: complex  # of the carrier, against a signal of unit power
    frequency_error: float  # as a share of the carrier
    phase_noise: float  # RMS, in radians
    back_off: float  # of the amplifier's mean input from saturation, in dB
    smoothness: float  # Rapp's exponent
    am_pm: float  # the phase turn towards saturation, in radians
    ripple: float  # of the filter, peak to peak, in dB
    ripple_cycles: float  # across the allocation
    ripple_phase: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Handset":
        def spur() -> complex:
            return complex(10 ** (rng.uniform(-40, -25) / 20) * np.exp(2j * np.pi * rng.random()))

        return cls(
            image=spur(),
            leakage=spur(),
            frequency_error=rng.uniform(-1, 1) * (0.1e-6 - _WANDER),
            phase_noise=np.radians(rng.uniform(0.5, 3)),
            back_off=rng.uniform(5, 8),
            smoothness=rng.uniform(2, 3),
            am_pm=np.radians(rng.uniform(-10, 10)),
            ripple=rng.uniform(0.5, 4),
            ripple_cycles=rng.uniform(1, 3),
            ripple_phase=rng.uniform(0, 2 * np.pi),
        )

    def transmit(self, baseband: Samples, rng: np.random.Generator) -> Samples:
        """A waveform of unit power through the mixer, the oscillator, the amplifier, the filter."""
        mixed = baseband + self.image * baseband.conj() + self.leakage
        load = np.abs(mixed) ** 2 * 10 ** (-self.back_off / 10)
        gain = (1 + load**self.smoothness) ** (-0.5 / self.smoothness)
        phase = self._oscillator(len(mixed), rng) + self.am_pm * load / (1 + load)
        turned = np.cos(phase, dtype=np.float32) + 1j * np.sin(phase, dtype=np.float32)
        return self._filter(mixed * gain * turned)

    def _oscillator(self, samples: int, rng: np.random.Generator) -> NDArray[np.float64]:
        offset = CARRIER * (self.frequency_error + rng.uniform(-_WANDER, _WANDER))
        loop = np.hypot(1, fft.rfftfreq(samples, 1 / uplink.SAMPLE_RATE) / _LOOP_BANDWIDTH)
        jitter = fft.irfft(fft.rfft(rng.standard_normal(samples, np.float32)) / loop, samples)
        drift = 2 * np.pi * offset / uplink.SAMPLE_RATE * np.arange(samples)
        return np.asarray(drift + jitter * (self.phase_noise / jitter.std()))

    def _filter(self, waveform: Samples) -> Samples:
        """Ripple is a pair of faint echoes, one early and one late."""
        ratio = 10 ** (self.ripple / 20)
        echo = (ratio - 1) / (ratio + 1) / 2 * np.exp(1j * self.ripple_phase)
        delays = np.array([-1, 0, 1]) * self.ripple_cycles / uplink.BANDWIDTH
        return uplink.filtered(waveform, delays, np.array([echo, 1, echo.conjugate()]))
