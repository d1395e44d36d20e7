"""Recordings whose content is known, for the tests of the readers."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from helpers import noise

from rffbench.datasets.readers.formats.opening import open_file


def carrier(length, cycles_a_sample=0.11):
    return np.exp(2j * np.pi * cycles_a_sample * np.arange(length)).astype(np.complex64)


def bursts(rng, starts, length=2800, total=20_000, cycles_a_sample=0.11, floor=0.02):
    samples = floor * noise(rng, total)
    for start in starts:
        samples[start : start + length] += 0.5 * carrier(length, cycles_a_sample)
    return samples


def pairs(samples):
    return np.stack([samples.real, samples.imag], axis=-1)


def quantised(samples, dtype):
    """I and Q with full scale at 1, and an unsigned zero half way up."""
    if (dtype := np.dtype(dtype)).kind == "f":
        return pairs(samples).astype(dtype)
    limits = np.iinfo(dtype)
    scaled = pairs(samples).astype(float) * 2 ** (limits.bits - 1)
    scaled += limits.max / 2 if dtype.kind == "u" else 0
    return np.clip(np.round(scaled), limits.min, limits.max).astype(dtype)


def save(path, samples):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    samples.tofile(path)
    return path


def samples_in(path, dtype=None):
    return np.concatenate([each.read(0, each.length) for each in open_file(Path(path), dtype)])


def pitch(windows):
    """The strongest frequency, in cycles a sample."""
    spectrum = np.sum(np.abs(np.fft.fft(windows)) ** 2, axis=0)
    return np.fft.fftfreq(len(spectrum))[spectrum.argmax()]


def refusals_in_little_memory(sources):
    """Opens each `(reference, path)` in a process that may grow by 500 MB. One message for each."""
    program = f"""
import pkgutil, resource, h5py, scipy.io, sigmf
from rffbench.datasets.dataset import DataError
now = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (now + 2**29,) * 2)
for reference, path in {sources!r}:
    try:
        pkgutil.resolve_name(reference)(path=path).open()
    except DataError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert not done.returncode, done.stderr.decode()
    return done.stdout.decode().splitlines()
