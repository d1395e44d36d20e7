"""The best that can be done with a simulator's secrets. It is a ceiling, and no method."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from rffbench.datasets.simulators.modulation import Complex
from rffbench.datasets.simulators.propagation import delayed


def judge(received: Complex, candidates: list[Complex], phase_locked: bool) -> NDArray[np.float32]:
    """The probability of each candidate, for each row of `received`.

    A candidate is what one device would have sent, longer by the channel's memory. The channel's
    taps are fitted to it, or one real gain if the phase is locked, and so is the noise's power.
    """
    samples = received.shape[1]
    misfits = []
    for candidate in candidates:
        basis = delayed(candidate, candidate.shape[1] - samples + 1).copy()
        adjoint = basis.conj().mT
        taps = np.linalg.solve(adjoint @ basis, adjoint @ received[..., None])
        rebuilt = basis @ (taps.real if phase_locked else taps)
        misfits.append(np.sum(np.abs(received - rebuilt[..., 0]) ** 2, axis=1))
    likelihoods = -samples * np.log(np.stack(misfits, axis=1) + np.finfo(float).tiny)
    return np.asarray(special.softmax(likelihoods, axis=1), np.float32)
