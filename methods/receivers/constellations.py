"""The constellations that a receiver tries, and how it locks on to one."""

from dataclasses import dataclass

import numpy as np

from rffbench.methods.fingerprints.arrays import Complex, direction, phasor, power

LEAST_PROFIT = 0.1  # nats a symbol that a receiver must save, against describing noise


@dataclass(frozen=True)
class Constellation:
    """At a mean power of 1. PSK has a point on the real axis, and QAM is square."""

    size: int
    is_qam: bool

    @property
    def symmetry(self) -> int:
        """How many rotations leave it in place."""
        return 4 if self.is_qam else self.size

    def decide(self, values: Complex) -> Complex:
        """The nearest points."""
        if not self.is_qam:
            return phasor(np.rint(np.angle(values) * self.size / (2 * np.pi)) / self.size)
        side, step = self.size**0.5, (6 / (self.size - 1)) ** 0.5
        levels = np.floor(np.ascontiguousarray(values, np.complex64).view(np.float32) / step)
        return np.asarray((levels.clip(-side / 2, side / 2 - 1) + 0.5) * step).view(np.complex64)

    def strip(self, values: Complex) -> Complex:
        """Remove the data. What is left turns `symmetry` times as far as the carrier."""
        turned = direction(values) ** self.symmetry
        if not self.is_qam:
            return np.asarray(turned * np.abs(values))
        # Only the innermost and outermost points surely lie on the diagonals.
        level = power(values)
        inner, outer = 6 / (self.size - 1), 3 * (self.size**0.5 - 1) ** 2 / (self.size - 1)
        weight = (level < inner) + 2 * np.clip(2.5 * level / outer - 1.5, 0, 1)
        return np.asarray(-turned * weight, np.complex64)

    def fold(self, coefficient: Complex, turns: int) -> Complex:
        """Make a coefficient that turns `turns` times as far as the symbols do the same at each of
        the rotations that a blind receiver cannot tell apart."""
        return np.asarray(np.abs(coefficient) * direction(coefficient) ** (self.symmetry // turns))


CONSTELLATIONS = {
    "bpsk": Constellation(2, is_qam=False),
    "qpsk": Constellation(4, is_qam=False),
    "8psk": Constellation(8, is_qam=False),
    "16qam": Constellation(16, is_qam=True),
    "64qam": Constellation(64, is_qam=True),
}
