"""Radios unlike the simulators': Rapp's amplifier, and pulses summed one by one in time."""

from dataclasses import dataclass

import numpy as np
from helpers import noise

from rffbench.datasets.types import Signal, TrainingData


def points(modulation):
    if modulation.endswith("qam"):
        levels = np.arange(int(modulation[:2]) ** 0.5)
        grid = (levels[:, None] + 1j * levels).ravel()
        return (grid - grid.mean()) / grid.std()
    order = {"bpsk": 2, "qpsk": 4, "8psk": 8}[modulation]
    return np.exp(2j * np.pi * np.arange(order) / order)


@dataclass(frozen=True)
class Radio:
    modulation: str = "qpsk"
    oversampling: float = 4.0
    rolloff: float = 0.35
    snr_db: float = 28.0
    carrier: float = 0.0  # cycles a sample
    wander: float = 5e-4  # of the carrier, between captures
    samples: int = 512
    echo: complex = 0  # two samples late

    def send(self, rng, back_off=6.0, image=0.0):
        time = np.arange(-2, self.samples) / self.oversampling + rng.random()
        t = time[:, None] - np.arange(-8, time[-1] + 8)
        beta = self.rolloff
        pulses = np.sin(np.pi * t * (1 - beta)) + 4 * beta * t * np.cos(np.pi * t * (1 + beta))
        pulses /= np.pi * t * (1 - (4 * beta * t) ** 2)
        ideal = pulses @ rng.choice(points(self.modulation), t.shape[1])
        mixed = ideal + image * ideal.conj()
        sent = mixed / (1 + (np.abs(mixed) ** 2 * 10 ** (-back_off / 10)) ** 2) ** 0.25
        arrived = sent[2:] + self.echo * sent[:-2]
        offset = self.carrier + self.wander * rng.uniform(-1, 1)
        arrived = arrived * np.exp(2j * np.pi * (offset * np.arange(self.samples) + rng.random()))
        noisy = (
            arrived / arrived.std()
            + noise(rng, self.samples) * (10 ** (-self.snr_db / 10) / 2) ** 0.5
        )
        return (noisy / noisy.std()).astype(np.complex64)

    def windows(self, rng, count, **flaws):
        return np.stack([self.send(rng, **flaws) for _ in range(count)])


def training_data(labeled, unlabeled=()):
    """From one array of windows a device. Each window is a capture."""
    windows = np.concatenate(labeled)
    hidden = np.random.default_rng(0).permutation(np.concatenate([windows[:0], *unlabeled]))
    return TrainingData(
        signal=Signal(shape=windows.shape[1:]),
        devices=len(labeled),
        labeled=windows,
        targets=np.repeat(np.arange(len(labeled)), [len(own) for own in labeled]),
        labeled_captures=np.arange(len(windows)),
        unlabeled=hidden,
        unlabeled_captures=len(windows) + np.arange(len(hidden)),
    )


def accuracy(classifier, windows_by_device):
    hits = [classifier(own).argmax(axis=1) == k for k, own in enumerate(windows_by_device)]
    return np.mean([own.mean() for own in hits])
