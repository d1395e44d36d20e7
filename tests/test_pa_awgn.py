"""The simulator against theory."""

import numpy as np
import pytest
from scipy import signal, stats

from rffbench.datasets.simulators import amplifiers
from rffbench.datasets.simulators.modulation import constellation, root_raised_cosine, shape_pulses
from rffbench.datasets.simulators.pa_awgn import PaAwgn


def test_curves_at_unit_input_are_ratios_of_table_one():
    ones = np.ones((10, 1))
    assert amplifiers.curve(ones, amplifiers.AMPLITUDE)[0, 0] == pytest.approx(9.9816 / 10.5297)
    assert amplifiers.curve(ones, amplifiers.PHASE)[9, 0] == pytest.approx(6.0270 / 17.2325)


def test_amplitude_curves_peak_near_six_tenths():
    inputs = np.linspace(0, 2, 2001)
    peaks = inputs[amplifiers.curve(np.tile(inputs, (10, 1)), amplifiers.AMPLITUDE).argmax(axis=1)]
    assert np.all(np.abs(peaks - 0.6) < 0.06)


@pytest.mark.parametrize("device", range(10))
def test_output_is_equation_11_of_the_filtered_symbols(device):
    symbols, sent, _ = PaAwgn().transmit(np.array([30 + device]), seed=3)
    ideal = signal.upfirdn(root_raised_cosine(0.35, 8, 10), symbols[0], up=8)[80 : 80 + 1024]
    r, a, b = np.abs(ideal), amplifiers.AMPLITUDE[device], amplifiers.PHASE[device]
    amplitude = (a[0] * r ** a[1] + a[2] * r ** (a[1] + 1)) / (1 + a[3] * r ** (a[1] + 1))
    phase = (b[0] * r ** b[1] + b[2] * r ** (b[1] + 1)) / (1 + b[3] * r ** (b[1] + 1))
    np.testing.assert_allclose(sent[0], amplitude * ideal / r * np.exp(1j * phase), atol=1e-9)


@pytest.mark.parametrize("rolloff", [0.25, 0.35, 1.0])
def test_pulse_has_the_raised_cosine_spectrum(rolloff):
    frequency, response = signal.freqz(root_raised_cosine(rolloff, 8, 64), worN=512, fs=8)
    into_edge = np.clip((frequency - (1 - rolloff) / 2) / rolloff, 0, 1)
    np.testing.assert_allclose(
        np.abs(response / 8) ** 2, (1 + np.cos(np.pi * into_edge)) / 2, atol=0.01
    )


@pytest.mark.parametrize(
    ("modulation", "order"), [("bpsk", 2), ("qpsk", 4), ("8psk", 8), ("16qam", 16)]
)
def test_the_amplifier_is_driven_at_unit_rms(modulation, order):
    points = constellation(modulation)
    assert len(np.unique(points.round(6))) == order
    symbols = np.random.default_rng(0).choice(points, (1, 20_000))
    ideal = shape_pulses(symbols, root_raised_cosine(0.35, 8, 10), 8)
    assert np.mean(np.abs(ideal) ** 2) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, 18), ({"snr_db": -3.0}, -3), ({"snr_per": "symbol"}, 18 - 10 * np.log10(8))],
)
def test_measured_snr(settings, expected):
    _, sent, received = PaAwgn(**settings).transmit(np.arange(100), seed=0)
    measured = 10 * np.log10(np.sum(np.abs(sent) ** 2) / np.sum(np.abs(received - sent) ** 2))
    assert measured == pytest.approx(expected, abs=0.05)


def matched(waveforms):
    """One value for each symbol whose whole pulse lies in the capture: those from the tenth on."""
    pulse = root_raised_cosine(0.35, 8, 10)
    return signal.fftconvolve(waveforms, pulse[None], mode="valid", axes=1)[:, ::8] / 8


def bit_errors(values, symbols):
    symbols = symbols[:, 10 : 10 + values.shape[1]]
    return np.mean([values.real * symbols.real < 0, values.imag * symbols.imag < 0])


def test_error_rate_of_a_linear_amplifier_is_the_textbook_one(monkeypatch):
    monkeypatch.setattr(PaAwgn, "_amplify", lambda self, ideal, devices: ideal)
    symbols, _, received = PaAwgn(snr_db=6.0, snr_per="symbol").transmit(np.arange(800), seed=0)
    theory = stats.norm.sf(np.sqrt(10**0.6))
    assert bit_errors(matched(received), symbols) == pytest.approx(theory, rel=0.05)


def test_the_papers_setting_demodulates_without_error():
    symbols, _, received = PaAwgn().transmit(np.arange(100), seed=0)
    assert bit_errors(matched(received), symbols) == 0


def test_a_capture_depends_on_its_number_and_the_seed_alone():
    windows = PaAwgn().open().windows
    alone = windows(np.array([77]), 1)[0]
    np.testing.assert_array_equal(alone, windows(np.arange(100), 1)[77])
    assert not np.array_equal(alone, windows(np.array([77]), 2)[0])
    assert np.mean(np.abs(alone) ** 2) == pytest.approx(1)


@pytest.mark.parametrize(("length", "shape"), [(100, (1, 100)), (3000, (2, 1024))])
def test_length_and_size(length, shape):
    dataset = PaAwgn(length=length, size=7).open()
    assert np.bincount(dataset.owners).tolist() == [7] * 10
    assert dataset.windows(np.array([0]), 0)[0].shape == shape


def test_a_capture_that_is_asked_for_again_is_not_simulated_again_nor_spoilt(monkeypatch):
    dataset, captures = PaAwgn(length=64).open(), np.arange(3)
    expected = PaAwgn(length=64).open().windows(captures, 1)
    dataset.windows(captures, 0)
    dataset.windows(captures, 1)[0][:] = 0
    monkeypatch.setattr(PaAwgn, "transmit", None)
    np.testing.assert_array_equal(dataset.windows(captures, 1), expected)
