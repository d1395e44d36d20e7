"""Find, from training windows alone, the single-carrier link that explains them best.

"Best" is the shortest description: a link pays for its symbols and its taps, and earns what the
rebuilt waveform takes off the spectrum. Gaussian noise cannot be described at a profit.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import fft

from rffbench.datasets.types import Indices, Samples
from rffbench.methods.fingerprints.arrays import (
    TINY,
    Complex,
    Floats,
    combine,
    direction,
    mean_frequency,
    normal_equations,
    power,
    regress,
    shift,
)
from rffbench.methods.method import Unsuited
from rffbench.methods.receivers.constellations import CONSTELLATIONS, LEAST_PROFIT
from rffbench.methods.receivers.modem import Modem
from rffbench.methods.receivers.single_carrier import SingleCarrier

_FEWEST_SYMBOLS = 24  # in a window
_TRIED_ON = 32  # windows, for each candidate
_RATES = 3
_ROLLOFF_STEPS = (0.1 * np.arange(-3, 8), 0.03 * np.arange(-2, 3), 0.01 * np.arange(-2, 3))
_REACH = 1.5  # of echoes on each side, in symbols
_TAPS_A_SYMBOL = 8  # or one a sample, if that is fewer
_EVIDENCE = 3.0  # that an echo needs: what it explains in the mean, in noise powers


def acquire(
    windows: Samples,
    *,
    knots: int,
    modulation: str | None = None,
    rate: float | None = None,
    rolloff: float | None = None,
) -> SingleCarrier:
    """`windows` have unit power. What is given is not searched for."""
    few = windows[:_TRIED_ON]
    centre = float(np.angle(np.vecdot(windows[:, :-1], windows[:, 1:]).sum()) / (2 * np.pi))
    rates = [rate] if rate else _symbol_rates(windows)
    if not rates or min(rates) * windows.shape[1] < _FEWEST_SYMBOLS:
        raise Unsuited(f"no symbol clock was found that ticks {_FEWEST_SYMBOLS} times a window")

    def best(receivers: Iterable[SingleCarrier]) -> SingleCarrier:
        return max(receivers, key=lambda receiver: _profit(receiver, few) * receiver.modem.rate)

    receiver = best(
        _linear(Modem(modulation=name, rate=rate, rolloff=rolloff or 0.35, centre=at), few, knots)
        for rate in rates
        for name in ([modulation] if modulation else CONSTELLATIONS)
        for at in (centre, None)
    )
    for steps in _ROLLOFF_STEPS:
        receiver = _adapt(receiver, few)
        if not rolloff:
            tried = np.unique(np.clip(receiver.modem.rolloff + steps, 0.05, 1).round(2)).tolist()
            modems = [replace(receiver.modem, rolloff=near) for near in tried]
            receiver = best(replace(receiver, modem=modem) for modem in modems)
    symbols = receiver.modem.demodulate(few).symbols
    if np.median(np.abs(np.mean(symbols[:, 1:] * symbols[:, :-1].conj(), axis=1))) > 0.5:
        raise Unsuited("the windows hold tones or pulses, not symbols that change at random")
    for _ in range(2):
        receiver = _adapt(_find_echoes(receiver, windows), windows)
    if _profit(receiver, few) < LEAST_PROFIT:
        raise Unsuited("no PSK or QAM waveform fits the windows better than noise would")

    symmetry = receiver.modem.constellation.symmetry
    shared = np.mean(direction(receiver.measure(windows).gain) ** symmetry)
    is_locked = abs(shared) > max(0.7, 3 / len(windows) ** 0.5)
    return replace(receiver, phase=float(np.angle(shared)) / symmetry if is_locked else None)


def _symbol_rates(windows: Samples) -> list[float]:
    """The likeliest, in symbols a sample. The band's two edges beat at the symbol rate."""
    from scipy import ndimage, signal

    samples, zoom = windows.shape[1], 8
    spectrum = fft.fft(shift(windows, mean_frequency(windows)))
    is_upper = fft.fftfreq(samples) > 0
    beat = fft.ifft(spectrum * is_upper) * fft.ifft(spectrum * ~is_upper).conj()
    lines = np.mean(power(fft.fft(beat, zoom * samples)), axis=0) + TINY
    floor = np.maximum(ndimage.median_filter(lines, 16 * zoom + 1), 1e-3 * lines.max())
    peaks, _ = signal.find_peaks(
        lines / floor, height=1 + 4 / len(windows) ** 0.5, distance=8 * zoom
    )
    peaks = peaks[(peaks >= _FEWEST_SYMBOLS * zoom) & (peaks <= 0.51 * len(lines))]
    strongest = peaks[np.argsort(-(lines / floor)[peaks])[:_RATES]]
    return [float(peak / len(lines)) for peak in strongest]


def _profit(receiver: SingleCarrier, windows: Samples) -> float:
    """What the receiver saves in describing the windows, in nats a symbol."""
    fit = receiver.measure(windows)
    symbols = fit.residual.shape[1] * receiver.modem.rate
    saved = np.mean(_entropy(fit.received) - _entropy(fit.residual))
    charge = receiver.terms * np.log(fit.residual.shape[1])
    return float((saved - charge) / symbols - np.log(receiver.modem.constellation.size))


def _entropy(windows: Complex) -> Floats:
    """Of Gaussian noise with each window's spectrum, but for a constant. What lies 40 dB under
    the signal counts for nothing, or an empty band would decide."""
    from scipy import ndimage, signal

    taper = signal.windows.tukey(windows.shape[1], 0.2)
    periodogram = power(fft.fft(windows * taper, norm="ortho"))
    spectrum = ndimage.uniform_filter1d(periodogram, 8, mode="wrap")
    return np.asarray(np.log(spectrum + 1e-4).sum(axis=1))


def _linear(modem: Modem, windows: Samples, knots: int) -> SingleCarrier:
    """A receiver that expects no distortion."""
    ideal = modem.modulate(modem.demodulate(windows), windows.shape[1])
    peak = float(np.quantile(np.abs(ideal), 0.999)) + TINY
    curve = np.outer(np.arange(1, knots + 1) * peak / knots, [1, 0])
    return SingleCarrier(modem=modem, peak=peak, curve=curve, delays=np.array([0]))


def _adapt(receiver: SingleCarrier, windows: Samples) -> SingleCarrier:
    """Move the usual curve, the symbol rate and the band's centre to the middling window's."""
    fit, modem = receiver.measure(windows), receiver.modem
    curve = receiver.curve + np.median(np.stack([fit.curve.real, fit.curve.imag], axis=2), axis=0)
    rate = modem.rate * (1 + float(np.median(fit.clock).clip(-1e-3, 1e-3)))
    centre = None if modem.centre is None else float(np.median(fit.offset))
    return replace(receiver, curve=curve, modem=replace(modem, rate=rate, centre=centre))


def _delays(rate: float, reach: float) -> Indices:
    """0, -1, 1, -2, … steps, as far as so many symbols."""
    step = max(1, round(1 / rate / _TAPS_A_SYMBOL))
    count = round(reach / rate / step)
    return np.array(sorted(range(-count * step, count * step + 1, step), key=abs))


def _find_echoes(receiver: SingleCarrier, windows: Samples) -> SingleCarrier:
    """Drop, one by one, the taps that the windows do not need. Each could hide some distortion."""
    delays = _delays(receiver.modem.rate, _REACH)
    _, received, basis, ridge = replace(receiver, delays=delays).linearise(windows)
    noise = np.mean(power(received - combine(regress(basis, received, ridge), basis)), axis=1)
    gram, moments = normal_equations(basis, received, ridge)
    kept, first = np.arange(len(ridge)), len(ridge) - len(delays) + 1  # the first echo's term
    while len(kept) > first:
        inverse = np.linalg.inv(gram[:, kept][:, :, kept])
        explained = power(inverse @ moments[:, kept])[..., 0] / inverse.diagonal(0, 1, 2).real
        evidence = np.minimum(explained / (noise[:, None] + 1e-4), 10 * _EVIDENCE).mean(0)[first:]
        if evidence.min() > _EVIDENCE:
            break
        kept = np.delete(kept, first + evidence.argmin())
    return replace(receiver, delays=delays[kept[first - 1 :] - first + 1])
