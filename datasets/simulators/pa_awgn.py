"""The simulated dataset of the consistency paper, section V-A."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import ClassVar, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rffbench.datasets.dataset import Dataset
from rffbench.datasets.simulators import amplifiers, oracle
from rffbench.datasets.simulators.modulation import (
    Complex,
    constellation,
    root_raised_cosine,
    shape_pulses,
)
from rffbench.datasets.simulators.propagation import Paths
from rffbench.datasets.types import Indices, Modulation, Samples, Signal
from rffbench.datasets.windows import SHORTEST_WINDOW, cut, unit_power, window_length

DEVICES = len(amplifiers.AMPLITUDE)
PAPER_SIZE = 10_000
_SAMPLES_AT_ONCE = 2**15  # keeps the intermediate arrays in cache
_BATCHES_KEPT = 512  # 128 MB of short captures, as the trials of one seed share theirs


@dataclass(frozen=True, kw_only=True)
class PaAwgn:
    """Ten power amplifiers in white noise: the consistency paper's simulation."""

    modulation: Modulation = field(default="qpsk", metadata={"help": "Of the random symbols"})
    snr_db: float = field(
        default=18.0, metadata={"help": "Against the amplifier's output", "ge": -100, "le": 300}
    )
    test_snr_db: float | None = field(
        default=None,
        metadata={"help": "Of validation and test, if not the same", "ge": -100, "le": 300},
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

    phase_locked: ClassVar[bool] = True

    def open(self) -> Dataset:
        scored = self if self.test_snr_db is None else replace(self, snr_db=self.test_snr_db)
        return Dataset(
            devices=tuple(f"XMTR{device}" for device in range(DEVICES)),
            owners=np.arange((self.size or PAPER_SIZE) * DEVICES) % DEVICES,
            signal=Signal(
                shape=(window_length([self.length]),),
                modulation=self.modulation,
                phase_locked=self.phase_locked,
            ),
            windows=self._source(),
            scored_windows=None if scored is self else scored._source(),
            oracle=scored._oracle,
            simulated=True,
            default_unlabeled=None if self.size else 100,
        )

    def paths(self, captures: Indices, seed: int) -> Paths:
        """The paper's receiver is in step with every transmitter, and hears no echo."""
        nothing = np.zeros(len(captures))
        return Paths(timing=nothing, offset=nothing, taps=np.ones((len(captures), 1), complex))

    def transmit(self, captures: Indices, seed: int) -> tuple[Complex, Complex, Complex]:
        """The symbols, the amplifier's output and the received samples: a row for each capture.

        The output starts earlier by the channel's memory.
        """
        paths = self.paths(captures, seed)
        symbols, ideal, noise = self._draw(captures, seed, paths)
        sent = self._amplify(ideal, captures % DEVICES)
        snr = 10 ** (self.snr_db / 10) / (self.oversampling if self.snr_per == "symbol" else 1)
        noise_power = np.mean(np.abs(sent) ** 2, axis=1, keepdims=True) / snr
        return symbols, sent, paths.propagate(sent) + noise * np.sqrt(noise_power / 2)

    def _draw(self, captures: Indices, seed: int, paths: Paths) -> tuple[Complex, Complex, Complex]:
        """The symbols, the amplifier's input, and noise of power 2.

        Each capture has its own generator, so it is the same whichever others are asked for.
        """
        points = constellation(self.modulation) * np.exp(1j * np.radians(self.angle))
        start = 0 if self.transients else self.span * self.oversampling
        end = start + self.length + paths.taps.shape[1] - 1
        count = -(-end // self.oversampling)
        generators = [np.random.default_rng([seed, capture, *b"pa"]) for capture in captures]
        symbols = np.stack([points[rng.integers(len(points), size=count)] for rng in generators])
        noise = np.stack([rng.standard_normal(2 * self.length) for rng in generators])

        pulses = root_raised_cosine(self.rolloff, self.oversampling, self.span, paths.timing)
        ideal = shape_pulses(symbols, pulses, self.oversampling)[:, start:end]
        return symbols, self.drive * ideal, noise.view(np.complex128)

    def _amplify(self, ideal: Complex, devices: Indices) -> Complex:
        rows = np.zeros_like(devices) if self.identical else devices
        amplitude = np.abs(ideal)
        turn = amplifiers.curve(amplitude, amplifiers.PHASE[rows])
        phase = np.angle(ideal) + (np.radians(turn) if self.phase_unit == "degrees" else turn)
        output = amplifiers.curve(amplitude, amplifiers.AMPLITUDE[rows])
        return np.asarray(output * np.exp(1j * phase))

    def _batches(self, captures: Indices) -> list[Indices]:
        step = max(1, _SAMPLES_AT_ONCE // self.length)
        return [captures[first : first + step] for first in range(0, len(captures), step)]

    def _source(self) -> Callable[[Indices, int], list[Samples]]:
        kept = lru_cache(_BATCHES_KEPT)(self._windows)
        return lambda captures, seed: [
            windows.copy()
            for batch in self._batches(captures)
            for windows in kept(tuple(batch.tolist()), seed)
        ]

    def _windows(self, batch: tuple[int, ...], seed: int) -> list[Samples]:
        *_, received = self.transmit(np.array(batch), seed)
        length = window_length([self.length])
        windows = [cut(capture, length) for capture in received.astype(np.complex64)]
        return [unit_power(capture) for capture in windows] if self.normalize else windows

    def _oracle(self, captures: Indices, seed: int) -> NDArray[np.float32]:
        """It knows the symbols, the timing, the carrier offset and the ten curves."""
        length, verdicts = window_length([self.length]), [np.empty((0, DEVICES), np.float32)]
        for batch in self._batches(captures):
            paths = self.paths(batch, seed)
            _, ideal, _ = self._draw(batch, seed, paths)
            received = self.transmit(batch, seed)[-1] / paths.carrier(self.length)
            spans = sliding_window_view(ideal, length + paths.taps.shape[1] - 1, axis=1)
            inputs = np.concatenate(list(spans[:, ::length]))
            candidates = [self._amplify(inputs, np.array([device])) for device in range(DEVICES)]
            windows = received[:, : self.length // length * length].reshape(-1, length)
            verdicts.append(oracle.judge(windows, candidates, self.phase_locked))
        return np.concatenate(verdicts)
