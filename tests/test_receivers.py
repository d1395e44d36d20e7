"""The blind receivers, against transmitters whose settings they are never told."""

import numpy as np
import pytest
from helpers import noise, tone
from transmitters import Radio, points

from rffbench.datasets.simulators.pa_unsynced import PaFading
from rffbench.methods.fingerprints.arrays import normalised, power
from rffbench.methods.method import Unsuited
from rffbench.methods.receivers import acquisition, multicarrier
from rffbench.methods.receivers.constellations import CONSTELLATIONS


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("name", CONSTELLATIONS)
def test_a_decision_is_the_nearest_point(name, rng):
    values, alphabet = noise(rng, 3, 200), points(name)
    nearest = alphabet[np.abs(values[..., None] - alphabet).argmin(axis=2)]
    np.testing.assert_allclose(CONSTELLATIONS[name].decide(values), nearest, atol=1e-6)


@pytest.mark.parametrize(
    "radio",
    [
        Radio("bpsk", 2, 0.5, samples=256),
        Radio("qpsk", 3.7, 0.22, carrier=0.11),
        Radio("8psk", 5, 0.7, wander=0.05),
        Radio("16qam", 4, 0.3, snr_db=22, echo=0.2j),
        Radio("64qam", 3, 0.25, snr_db=32),
    ],
    ids=lambda radio: radio.modulation,
)
def test_with_no_hints_it_finds_the_link_and_leaves_only_noise(radio, rng):
    windows = radio.windows(rng, 16)
    receiver = acquisition.acquire(windows, knots=10)
    assert receiver.modem.modulation == radio.modulation
    assert 1 / receiver.modem.rate == pytest.approx(radio.oversampling, rel=1e-4)
    assert receiver.modem.rolloff == pytest.approx(radio.rolloff, abs=0.021)
    assert receiver.phase is None
    left = np.median(power(receiver.measure(windows).residual).mean(axis=1))
    assert 10 * np.log10(left) == pytest.approx(-radio.snr_db, abs=1)


def test_it_finds_the_echoes_and_each_carrier_offset():
    captures = np.arange(40)
    windows = np.concatenate(PaFading().open().windows(captures, 100))
    receiver = acquisition.acquire(windows, knots=10, modulation="qpsk", rate=1 / 8, rolloff=0.35)
    assert receiver.delays.tolist() == [0, 3, 7]
    error = receiver.measure(windows).offset - PaFading().paths(captures, 100).offset
    # Cramér and Rao's bound for a known waveform of N samples: 6 / (SNR (2π)² N³).
    assert error.std() < 1.5 * np.sqrt(6 / (10**1.8 * (2 * np.pi) ** 2 * 992**3))


def test_it_measures_the_amplifiers_curve_and_the_image(rng):
    windows = Radio("16qam", snr_db=35).windows(rng, 24, back_off=6, image=0.03j)
    receiver = acquisition.acquire(windows, knots=10, modulation="16qam", rate=0.25, rolloff=0.35)
    inputs = np.arange(1, 11) * receiver.peak / 10
    rapp, found = inputs / (1 + (inputs**2 / 10**0.6) ** 2) ** 0.25, np.hypot(*receiver.curve.T)
    np.testing.assert_allclose(found / found[4], rapp / rapp[4], atol=0.03)
    assert np.median(np.abs(receiver.measure(windows).image)) == pytest.approx(0.03, rel=0.15)


def keyed(rng, samples=512):
    return tone(rng, 1, samples) * np.repeat(rng.integers(2, size=samples // 16), 16)


def frequency_keyed(rng, samples=512):
    return np.exp(1j * np.cumsum(np.repeat(rng.choice([-0.6, 0.6], samples // 8), 8)))


def ofdm_waveform(rng):
    bodies = np.fft.ifft(rng.choice(points("qpsk"), (7, 24)), 64, norm="ortho")
    return np.hstack([bodies[:, -16:], bodies]).ravel()[:512]


def channel_estimates(rng):
    return (1 + 0.2 * noise(rng, 30, 1)) * np.exp(6j * rng.random(32))


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: noise(rng, 512),
        lambda rng: tone(rng, 0, 512),
        keyed,
        frequency_keyed,
        ofdm_waveform,
        lambda rng: noise(rng, 32),
        lambda rng: noise(rng, 30, 32),
        lambda rng: noise(rng, 4, 2),
        channel_estimates,
    ],
)
def test_it_declines_what_is_not_psk_or_qam(draw, rng):
    windows = np.stack([draw(rng) for _ in range(12)])
    windows = normalised(windows + 0.03 * noise(rng, *windows.shape))
    acquire = multicarrier.acquire if windows.ndim == 3 else acquisition.acquire
    with pytest.raises(Unsuited):
        acquire(windows, **({} if windows.ndim == 3 else {"knots": 10}))


@pytest.mark.parametrize("name", CONSTELLATIONS)
def test_on_a_grid_it_finds_the_constellation_the_image_and_the_offset(name, rng):
    sent = rng.choice(points(name), (8, 64, 48))
    channel = (1 + 0.3 * np.exp(0.1j * np.arange(64) + 6j * rng.random((8, 1))))[..., None]
    grids = (sent + 0.02 * sent[:, ::-1].conj()) * channel * np.exp(0.05j * np.arange(48))
    grids = normalised(grids + 0.01 * noise(rng, *grids.shape))
    receiver = multicarrier.acquire(grids)
    assert receiver.modulation == name
    fit = receiver.measure(grids)
    assert np.median(np.abs(fit.images[:, 0])) == pytest.approx(0.02, rel=0.15)
    assert np.median(fit.steps) == pytest.approx(0.05, rel=0.02)


def test_a_null_in_a_grids_channel_turns_no_subcarrier_against_the_others(rng):
    sent = rng.choice(points("qpsk"), (8, 108, 32))
    channel = (np.arange(108) - rng.uniform(30, 80, (8, 1)))[..., None] / 30
    grids = normalised(sent * channel + 0.05 * noise(rng, *sent.shape))
    turned = multicarrier.Multicarrier("qpsk").equalise(grids).points / sent
    np.testing.assert_allclose(turned[:, :20], turned[:, -20:], atol=1e-5)
