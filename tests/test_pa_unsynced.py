"""The harder simulators and their oracle, against theory."""

import numpy as np
import pytest
from scipy import signal, stats

from rffbench.datasets.columns import restrict
from rffbench.datasets.simulators.modulation import root_raised_cosine
from rffbench.datasets.simulators.ofdm_phones import OfdmPhones
from rffbench.datasets.simulators.pa_awgn import PaAwgn
from rffbench.datasets.simulators.pa_unsynced import PaFading, PaUnsynced

CAPTURES = np.arange(400)


def test_timing_phase_and_offset_are_uniform_and_echoes_are_rayleigh():
    paths = PaFading().paths(np.arange(2000), seed=0)
    draws = [
        (paths.timing, stats.uniform(-0.5, 1)),
        (paths.offset, stats.uniform(-1e-3, 2e-3)),
        (np.angle(paths.taps[:, 0]), stats.uniform(-np.pi, 2 * np.pi)),
        (np.abs(paths.taps[:, 3]), stats.rayleigh(scale=0.3 / 2**0.5)),
        (np.abs(paths.taps[:, 7]), stats.rayleigh(scale=0.15 / 2**0.5)),
    ]
    for values, law in draws:
        assert stats.kstest(values, law.cdf).pvalue > 0.001
    assert np.flatnonzero(paths.taps.any(axis=0)).tolist() == [0, 3, 7]


def test_a_fractional_delay_is_that_of_a_band_limited_signal(monkeypatch):
    monkeypatch.setattr(PaAwgn, "_amplify", lambda self, ideal, devices: ideal)
    simulator = PaUnsynced(span=32)
    symbols, sent, _ = simulator.transmit(CAPTURES[:5], seed=1)
    on_time = signal.upfirdn(root_raised_cosine(0.35, 8, 32), symbols, up=8)
    late = 8 * simulator.paths(CAPTURES[:5], seed=1).timing
    ramps = np.exp(-2j * np.pi * np.outer(late, np.fft.fftfreq(on_time.shape[1])))
    expected = np.fft.ifft(np.fft.fft(on_time) * ramps)[:, 256 : 256 + 1024]
    np.testing.assert_allclose(sent, expected, atol=0.01)


@pytest.mark.parametrize("simulator", [PaUnsynced(), PaFading()])
def test_it_receives_the_filtered_and_turned_output_in_noise(simulator):
    _, sent, received = simulator.transmit(CAPTURES[:40], seed=2)
    paths = simulator.paths(CAPTURES[:40], seed=2)
    clean = [np.convolve(*pair, mode="valid") for pair in zip(sent, paths.taps, strict=True)]
    noise = received - clean * np.exp(2j * np.pi * np.outer(paths.offset, np.arange(1024)))
    assert 10 * np.log10(sent.var() / noise.var()) == pytest.approx(18, abs=0.1)


def oracle_accuracy(dataset, captures=CAPTURES):
    return np.mean(dataset.oracle(captures, 100).argmax(axis=1) == dataset.owners[captures])


@pytest.mark.parametrize(
    ("simulator", "expected"), [(PaAwgn(), 0.999), (PaUnsynced(), 0.966), (PaFading(), 0.945)]
)
def test_the_oracle_scores_what_an_independent_one_did(simulator, expected):
    low, high = stats.binom.interval(0.999, len(CAPTURES), expected)
    assert low <= oracle_accuracy(simulator.open()) * len(CAPTURES) <= high


def test_the_oracle_is_right_as_often_as_it_expects():
    dataset = PaUnsynced(snr_db=10).open()
    assert oracle_accuracy(dataset) == pytest.approx(
        dataset.oracle(CAPTURES, 100).max(axis=1).mean(), abs=0.07
    )


def test_the_oracle_cannot_tell_identical_devices_apart():
    np.testing.assert_allclose(PaFading(identical=True).open().oracle(CAPTURES[:5], 0), 0.1)


def test_the_oracle_judges_each_window_of_the_devices_that_are_left():
    whole = PaFading(length=2100, snr_db=60, test_snr_db=70, size=2).open()
    dataset = restrict(whole, [("device", ["XMTR2", "XMTR7"])])
    assert dataset.oracle(np.arange(2), 0).round(3).tolist() == [[1, 0], [1, 0], [0, 1], [0, 1]]
    np.testing.assert_array_equal(
        dataset.scored_windows(np.array([1]), 0), whole.scored_windows(np.array([7]), 0)
    )


@pytest.mark.parametrize("simulator", [PaAwgn, PaFading, OfdmPhones])
def test_a_test_snr_changes_only_the_scored_windows(simulator):
    dataset, one = simulator(test_snr_db=3).open(), CAPTURES[:1]
    np.testing.assert_array_equal(dataset.windows(one, 0), simulator().open().windows(one, 0))
    noisy = simulator(snr_db=3).open()
    np.testing.assert_array_equal(dataset.scored_windows(one, 0), noisy.windows(one, 0))
    assert noisy.scored_windows is None


def test_the_oracle_is_scored_at_the_test_snr():
    assert oracle_accuracy(PaAwgn(test_snr_db=-10).open(), CAPTURES[:100]) < 0.5
