"""The simulated dataset of the consistency paper, section V-A."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from rffbench.datasets.dataset import Dataset
from rffbench.datasets.simulators import amplifiers
from rffbench.datasets.simulators.modulation import (
    Complex,
    constellation,
    root_raised_cosine,
    shape_pulses,
)
from rffbench.datasets.types import Indices, Modulation, Samples, Signal
from rffbench.datasets.windows import SHORTEST_WINDOW, cut, unit_power, window_length

DEVICES = len(amplifiers.AMPLITUDE)
PAPER_SIZE = 10_000
_SAMPLES_AT_ONCE = 2**15  # keeps the intermediate arrays in cache


@dataclass(frozen=True, kw_only=True)
class PaAwgn:
    """Ten power amplifiers in white noise: the consistency paper's simulation."""

    modulation: Modulation = field(default="qpsk", metadata={"help": "Of the random symbols"})
    snr_db: float = field(
        default=18.0, metadata={"help": "Against the amplifier's output", "ge": -100, "le": 300}
    )
    snr_per: Literal["sample", "symbol"] = field(
        default="sample", metadata={"help": "What the SNR refers to"}
    )
    length: int = field(
        default=1024, metadata={"help": "Samples a capture", "ge": SHORTEST_WINDOW, "le": 2**16}
    )
    size: int | None = field(
        default=None,
        metadata={
            "help": "Captures a device; none draws on 10,000 as needed",
            "ge": 2,
            "le": 10**6,
        },
    )
    oversampling: int = field(default=8, metadata={"help": "Samples a symbol", "ge": 2, "le": 64})
    rolloff: float = field(default=0.35, metadata={"help": "Of the RRC filter", "ge": 0, "le": 1})
    span: int = field(
        default=10, metadata={"help": "Of that filter, in symbols", "ge": 1, "le": 64}
    )
    transients: bool = field(default=False, metadata={"help": "Keep the filter's start-up"})
    angle: float = field(default=0.0, metadata={"help": "Turn the constellation, in degrees"})
    drive: float = field(
        default=1.0, metadata={"help": "RMS input to the amplifier", "ge": 1e-3, "le": 10}
    )
    phase_unit: Literal["radians", "degrees"] = field(
        default="radians", metadata={"help": "How to read the AM/PM curves"}
    )
    normalize: bool = field(default=True, metadata={"help": "Scale each window to unit power"})
    identical: bool = field(
        default=False, metadata={"help": "Give every device the first amplifier, as a control"}
    )

    def open(self) -> Dataset:
        return Dataset(
            devices=tuple(f"XMTR{device}" for device in range(DEVICES)),
            owners=np.arange((self.size or PAPER_SIZE) * DEVICES) % DEVICES,
            signal=Signal(
                shape=(window_length([self.length]),), modulation=self.modulation, phase_locked=True
            ),
            windows=self._windows,
            simulated=True,
            default_unlabeled=None if self.size else 100,
        )

    def transmit(self, captures: Indices, seed: int) -> tuple[Complex, Complex, Complex]:
        """The symbols, the amplifier's output and the received samples: a row for each capture.

        Each capture has its own generator, so it is the same whichever others are asked for.
        """
        points = constellation(self.modulation) * np.exp(1j * np.radians(self.angle))
        start = 0 if self.transients else self.span * self.oversampling
        count = -(-(start + self.length) // self.oversampling)
        generators = [np.random.default_rng([seed, capture, *b"pa"]) for capture in captures]
        symbols = np.stack([points[rng.integers(len(points), size=count)] for rng in generators])
        noise = np.stack([rng.standard_normal(2 * self.length) for rng in generators])

        pulse = root_raised_cosine(self.rolloff, self.oversampling, self.span)
        ideal = shape_pulses(symbols, pulse, self.oversampling)[:, start : start + self.length]
        sent = self._amplify(self.drive * ideal, captures % DEVICES)

        snr = 10 ** (self.snr_db / 10) / (self.oversampling if self.snr_per == "symbol" else 1)
        noise_power = np.mean(np.abs(sent) ** 2, axis=1, keepdims=True) / snr
        return symbols, sent, sent + noise.view(np.complex128) * np.sqrt(noise_power / 2)

    def _amplify(self, ideal: Complex, devices: Indices) -> Complex:
        rows = np.zeros_like(devices) if self.identical else devices
        amplitude = np.abs(ideal)
        turn = amplifiers.curve(amplitude, amplifiers.PHASE[rows])
        phase = np.angle(ideal) + (np.radians(turn) if self.phase_unit == "degrees" else turn)
        output = amplifiers.curve(amplitude, amplifiers.AMPLITUDE[rows])
        return np.asarray(output * np.exp(1j * phase))

    def _windows(self, captures: Indices, seed: int) -> list[Samples]:
        length, step = window_length([self.length]), max(1, _SAMPLES_AT_ONCE // self.length)
        windows = []
        for first in range(0, len(captures), step):
            *_, received = self.transmit(captures[first : first + step], seed)
            windows += [cut(capture, length) for capture in received.astype(np.complex64)]
        return [unit_power(capture) for capture in windows] if self.normalize else windows
