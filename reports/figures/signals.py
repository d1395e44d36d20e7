"""Each device's spectrum and constellation."""

from collections.abc import Iterator

import numpy as np
from matplotlib.ticker import EngFormatter
from numpy.typing import NDArray
from scipy import signal

from rffbench.reports.figures.canvas import Plot, label, panels, pen

Windows = NDArray[np.complex64]

_PANELS = 20  # a figure


def signal_plots(devices: dict[str, Windows], sample_rate: float | None) -> Iterator[Plot]:
    named = list(devices.items())
    for start in range(0, len(named), _PANELS):
        page = f"-{start // _PANELS + 1}" if len(named) > _PANELS else ""
        some = dict(named[start : start + _PANELS])
        yield _spectra(f"spectra{page}", some, sample_rate)
        yield _constellations(f"constellations{page}", some)


def _spectra(name: str, devices: dict[str, Windows], sample_rate: float | None) -> Plot:
    figure, places = panels(len(devices), 2.1, 1.6, across=5)
    for axes, (device, windows) in zip(places, devices.items(), strict=True):
        if windows.ndim == 3:
            power = np.mean(np.abs(windows) ** 2, axis=(0, 2))
            across, unit = np.arange(len(power)), "subcarrier"
        else:
            bins = min(256, windows.shape[-1])
            at, each = signal.welch(
                windows, sample_rate or 1, nperseg=bins, detrend=False, return_onesided=False
            )
            across, power = np.fft.fftshift(at), np.fft.fftshift(each.mean(axis=0))
            unit = "Hz" if sample_rate else "cycles a sample"
        axes.plot(across, 10 * np.log10(power / power.max() + 1e-12), color=pen(0)["color"])
        axes.set(title=label(device, 28), xlabel=unit)
        axes.sharey(places[0])
        if unit == "Hz":
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    places[0].autoscale()
    figure.supylabel("power (dB from the peak)", size=8)
    return Plot(name, "Each device's mean spectrum.", figure)


def _constellations(name: str, devices: dict[str, Windows]) -> Plot:
    figure, places = panels(len(devices), 1.8, 1.9, across=5)
    edge = 1.15 * max(float(np.quantile(np.abs(each), 0.99)) for each in devices.values())
    for axes, (device, windows) in zip(places, devices.items(), strict=True):
        counts, *_ = np.histogram2d(
            windows.imag.ravel(), windows.real.ravel(), 96, [[-edge, edge]] * 2
        )
        axes.imshow(np.log1p(counts), "Blues", origin="lower", extent=(-edge, edge, -edge, edge))
        axes.set(title=label(device, 24), xlabel="I", ylabel="Q")
    return Plot(name, "Where each device's samples lie, at unit power.", figure)
