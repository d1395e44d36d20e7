"""The LTE simulator against the standard's formulas and limits, and the paper's file format."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import all_windows
from scipy.signal import detrend

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.ofdm_records import OfdmRecords
from rffbench.datasets.simulators import uplink
from rffbench.datasets.simulators.handset import Handset
from rffbench.datasets.simulators.ofdm_phones import OfdmPhones

SENT = OfdmPhones().subframes(np.random.default_rng(0))[:10]
PERFECT = Handset(
    **dict.fromkeys(("image", "leakage", "frequency_error", "phase_noise", "am_pm", "ripple"), 0.0),
    **{"back_off": 100.0, "smoothness": 2.0, "ripple_cycles": 2.0, "ripple_phase": 1.0},
)


def decibels(values):
    return 10 * np.log10(np.mean(np.abs(values) ** 2))


def through(handset):
    return uplink.demodulate(handset.transmit(uplink.modulate(SENT), np.random.default_rng(1)))


def gains(received):
    """Each subcarrier's gain and each symbol's turn, as an equaliser would find them."""
    ratio = received / SENT
    turns = np.exp(1j * np.angle(ratio.sum(axis=2, keepdims=True)))
    return (ratio / turns).mean(axis=(0, 1)), turns


def test_the_waveform_is_the_standards_sum_of_subcarriers():
    waveform = uplink.modulate(SENT)
    assert len(waveform) == 10 * 3840  # 10 ms
    for symbol, start, prefix in [(0, 0, 20), (1, 276, 18), (7, 1920, 20)]:
        time = (np.arange(prefix + 256) - prefix) / 3.84e6
        tones = np.exp(2j * np.pi * np.outer(time, (np.arange(-54, 54) + 0.5) * 15e3))
        expected = tones @ SENT[0, symbol] / np.sqrt(108)
        np.testing.assert_allclose(waveform[start : start + len(time)], expected, atol=1e-5)
    np.testing.assert_allclose(uplink.demodulate(waveform), SENT, atol=1e-5)


def test_an_echo_within_the_prefix_is_one_gain_for_each_subcarrier():
    echoed = uplink.filtered(uplink.modulate(SENT), np.array([0, 1e-6]), np.array([1, 0.5j]))
    response = 1 + 0.5j * np.exp(-2j * np.pi * (np.arange(-54, 54) + 0.5) * 15e3 * 1e-6)
    assert decibels(uplink.demodulate(echoed) - SENT * response) < -50


def test_each_impairment_measures_as_it_was_set():
    tone = np.exp(2j * np.pi * np.arange(3840) / 8).astype(np.complex64)
    spectrum = np.abs(
        np.fft.fft(replace(PERFECT, image=0.05).transmit(tone, np.random.default_rng(0)))
    )
    assert spectrum[-480] / spectrum[480] == pytest.approx(0.05, rel=0.01)

    quiet = replace(PERFECT, leakage=0.03).transmit(
        np.zeros(3840, np.complex64), np.random.default_rng(0)
    )
    assert decibels(quiet) == pytest.approx(20 * np.log10(0.03), abs=0.01)

    response = 20 * np.log10(np.abs(gains(through(replace(PERFECT, ripple=3.0)))[0]))
    assert np.ptp(response) == pytest.approx(3, abs=0.05)

    turns = gains(through(replace(PERFECT, frequency_error=0.08e-6)))[1][:, 0, 0]
    hertz = np.angle(turns[1:] / turns[:-1]).mean() / (2 * np.pi * 1e-3)
    assert hertz == pytest.approx(156, abs=39)  # the rest wanders by capture

    carrier = np.ones(38_400, np.complex64)
    noisy = replace(PERFECT, phase_noise=0.04).transmit(carrier, np.random.default_rng(0))
    assert detrend(np.unwrap(np.angle(noisy))).std() == pytest.approx(0.04, rel=0.05)

    saturated = replace(PERFECT, back_off=0.0).transmit(carrier, np.random.default_rng(0))
    assert decibels(saturated) == pytest.approx(-10 * np.log10(2) / 2, abs=0.01)  # Rapp, p = 2


@pytest.mark.parametrize("population", range(4))
@pytest.mark.parametrize("phone", range(5))
def test_every_phone_is_within_ltes_limits(population, phone):
    handset = OfdmPhones(population=population).handset(phone)
    assert max(abs(handset.image), abs(handset.leakage)) <= 10 ** (-25 / 20)
    received = through(replace(handset, leakage=0.0))  # the standard removes it first
    response, turns = gains(received)
    assert np.ptp(20 * np.log10(np.abs(response))) < 4.1
    assert 0.01 < 10 ** (decibels(received / response / turns - SENT) / 20) < 0.125
    assert abs(np.angle(turns[1:, 0] / turns[:-1, 0]).mean()) / (2 * np.pi * 1e-3) < 195


def test_measured_snr(monkeypatch):
    monkeypatch.setattr(OfdmPhones, "handset", lambda *_: replace(PERFECT, frequency_error=0.0))
    monkeypatch.setattr("rffbench.datasets.simulators.ofdm_phones._SNR_SPREAD", 0)
    monkeypatch.setattr(uplink, "fade", lambda waveform, _: 7 * waveform)
    stored = OfdmPhones(snr_db=15.0).receive(0, seed=0).astype(float)
    amplitude = np.hypot(stored[..., 0], stored[..., 1])
    # At a high SNR, half of the noise shows in a constant amplitude.
    assert 10 * np.log10(amplitude.mean() ** 2 / amplitude.var() / 2) == pytest.approx(15, abs=0.2)


def test_captures_have_the_papers_counts_and_one_power():
    dataset = OfdmPhones().open()
    assert np.bincount(dataset.owners).tolist() == [62, 54, 60, 60, 49]
    for capture in (0, 70, 130, 200, 284):
        stored = OfdmPhones().receive(capture, seed=0).astype(float)
        assert np.sqrt(2 * np.mean(stored**2)) == pytest.approx(32, abs=0.05)
    assert len({OfdmPhones().handset(phone) for phone in range(5)}) == 5
    assert len({OfdmPhones(identical=True).handset(phone) for phone in range(5)}) == 1


def write_records(captures, signed=True, slot_byte="first"):
    for capture in captures:
        content = bytearray()
        for slot, subframe in enumerate(OfdmPhones().receive(capture, seed=0)):
            body = (
                subframe.tobytes() if signed else bytes(v + 128 for v in subframe.ravel().tolist())
            )
            content += bytes([slot]) + body if slot_byte == "first" else body + bytes([slot])
        path = Path("records", f"phone{capture // 62}", f"{capture}.dat")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        assert len(content) == 302_500


@pytest.mark.parametrize("layout", [{}, {"signed": False}, {"slot_byte": "last"}])
def test_its_output_in_the_papers_format_reads_back(layout):
    write_records([0, 62], **layout)
    Path("records/phone0/README.txt").write_text("notes")
    read = all_windows(OfdmRecords(path="records", **layout).open())
    assert read[0].shape == (1, 108, 1200)
    np.testing.assert_array_equal(read, OfdmPhones().open().windows(np.array([0, 62]), 0))

    stored = OfdmPhones().receive(0, seed=0).astype(float) @ [1, 1j]
    data = [
        stored[slot, symbol] for slot in range(100) for symbol in range(14) if symbol not in (3, 10)
    ]
    np.testing.assert_allclose(read[0][0].T * np.sqrt(np.mean(np.abs(data) ** 2)), data, atol=1e-4)


def test_a_file_of_another_size_is_named_with_the_size_expected():
    write_records([0, 62])
    Path("records/phone1/short.dat").write_bytes(bytes(3025))
    with pytest.raises(DataError, match=r"short\.dat: has 3,025 bytes, and a capture has 302,500"):
        OfdmRecords(path="records").open()


def test_short_windows_are_consecutive_symbols():
    (whole,), (cut,) = (OfdmPhones(symbols=n).open().windows(np.array([3]), 0) for n in (None, 32))
    assert cut.shape == (37, 108, 32)
    piece = whole[0, :, 64:96]
    np.testing.assert_allclose(cut[2], piece / np.sqrt(np.mean(np.abs(piece) ** 2)), atol=1e-5)
