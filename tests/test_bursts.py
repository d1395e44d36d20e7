"""Transmissions are found where they were put, and nowhere else."""

import json
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
from helpers import all_windows, from_arrays, noise, open_files
from scipy.signal import firwin, lfilter, resample_poly
from signals import bursts, carrier, pitch, quantised, save

from rffbench.datasets.dataset import DataError
from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.readers.listing import signal_files
from rffbench.datasets.readers.transmissions import transmissions

HOW = Preprocessing(shape=(1024,), sample_rate=250e3, recorded_rate=250e3, center_frequency=434e6)


def found(signal, how=HOW, **about):
    return list(transmissions(signal, how, **about))


def qam(rng, length, oversampling=8):
    symbols = (rng.integers(4, size=(length // oversampling + 1, 2)) - 1.5) @ [1, 1j]
    return resample_poly(symbols, oversampling, 1)[:length] / 2.5**0.5


def ofdm(rng, length):
    grid = 1j ** rng.integers(4, size=(length // 80 + 1, 64)) * (abs(np.arange(64) - 32) > 5)
    symbols = np.fft.ifft(grid) * 64 / 53**0.5
    return np.hstack([symbols[:, -16:], symbols]).ravel()[:length]


SIGNALS = {
    "carrier": lambda rng, length: carrier(length),
    "qam": qam,
    "slow qam": lambda rng, length: qam(rng, length, 64),
    "ofdm": ofdm,
}
NOISES = {
    "white": noise,
    "dc": lambda rng, n: noise(rng, n) + 20 - 9j,
    "filtered": lambda rng, n: lfilter(firwin(31, 0.5), 1, noise(rng, n)),
    "spur": lambda rng, n: noise(rng, n) + 0.5 * carrier(n, -0.3),
    "drifting": lambda rng, n: noise(rng, n) * np.geomspace(1, 6, n),
}


@pytest.mark.parametrize("background", NOISES)
@pytest.mark.parametrize("kind", SIGNALS)
def test_each_burst_is_found_once_and_noise_never(kind, background):
    rng = np.random.default_rng(list((kind + background).encode()))
    samples = NOISES[background](rng, 300_000).astype(complex)
    assert not found(samples)
    spans = [
        (at + rng.integers(9000), rng.integers(300, 15_000)) for at in range(0, 270_000, 30_000)
    ]
    for start, length in spans:
        level = samples[start:][:1000].std() * 10 ** rng.uniform(0.6, 2)
        samples[start : start + length] += level * SIGNALS[kind](rng, length)
    np.testing.assert_allclose([(t.first, t.samples) for t in found(samples)], spans, atol=128)


@pytest.mark.parametrize("length", [200, 1024, 5000])
@pytest.mark.parametrize("level", [0, 0.004, 0.1])
def test_short_coarse_noise_and_zeros_are_no_transmission(length, level):
    assert not found(quantised(level * noise(np.random.default_rng(0), length), "i1"))


@pytest.mark.parametrize("length", [500, 5000])
def test_dc_alone_is_no_transmission(length):
    assert not found(np.full(length, 0.1 + 0.3j))


@pytest.mark.parametrize("seed", range(100))
def test_any_signal_with_any_settings_gives_sound_windows_or_a_message(seed):
    rng = np.random.default_rng(seed)
    choices = {"resample": [1e3, 7e5, 4e6], "offset": [1e5], "bandwidth": [2e3, 9e5], "gap": [1]}
    choices |= {"window": [32, 4096], "capture_windows": [1], "total_windows": [8]}
    settings = {k: rng.choice(v).item() for k, v in choices.items() if rng.random() < 0.25}
    captures = []
    for length in rng.integers(32, 200, 5) * rng.choice([1, 10, 100]):
        samples = rng.choice([0, 0.02]) * noise(rng, length) + rng.choice([0, 0.1])
        start = rng.integers(length - 1)
        samples[start:] += carrier(length - start, rng.random())
        captures.append(samples)
    try:
        dataset = from_arrays(captures, [*"aaab", None], sample_rate=1e6, **settings)
    except DataError as error:
        dataset, message = None, str(error)
    if dataset:
        power = np.mean(np.abs(np.concatenate(all_windows(dataset))) ** 2, axis=1)
        np.testing.assert_allclose(power, np.ones(dataset.window_counts.sum()), rtol=1e-4)
    else:
        assert message.startswith("arrays/")


def test_clicks_and_a_step_of_the_gain_are_no_transmission():
    samples = noise(np.random.default_rng(0), 2**20)
    samples[2**19 :] *= 4
    samples[500::100_000] = 100
    assert not found(samples)


@pytest.mark.parametrize("snr", [3, 10, 40])
@pytest.mark.parametrize("kind", SIGNALS)
def test_a_continuous_signal_passes_whole(kind, snr):
    rng = np.random.default_rng(snr)
    captures = [SIGNALS[kind](rng, 20_480) + noise(rng, 20_480) / 10 ** (snr / 20) for _ in "aabb"]
    dataset = from_arrays(captures, list("aabb"))
    assert (dataset.window_counts.tolist(), dataset.silence) == ([20] * 4, 0)
    assert [len(t.windows) for t in found(captures[0], dataset.preprocessing)] == [20]
    assert not found(noise(rng, 20_480), dataset.preprocessing)


def test_a_fading_signal_passes_whole():
    rng = np.random.default_rng(0)
    samples = qam(rng, 102_400) * (1.1 + np.sin(np.arange(102_400) / 3000))
    assert [len(t.windows) for t in found(samples + 0.01 * noise(rng, 102_400))] == [100]


def test_signals_that_look_like_noise_pass_with_a_note():
    dataset = from_arrays(noise(np.random.default_rng(0), 4, 4096), list("aabb"))
    assert dataset.window_counts.tolist() == [4] * 4
    assert "look like noise" in dataset.notes[0]


def test_the_pulses_of_one_message_are_one_transmission_and_each_window_has_one():
    samples = bursts(np.random.default_rng(0), range(5000, 20_000, 2500), 120, total=30_000)
    (message,) = found(samples)
    assert (message.start, message.duration) == pytest.approx((0.02, 0.0505), abs=3e-4)
    assert [pitch(window[None]) for window in message.windows] == pytest.approx([0.11] * 6, 0.03)
    assert len(found(samples, replace(HOW, gap=1000))) == 6


def test_a_burst_after_the_last_whole_window_is_not_lost():
    samples = bursts(np.random.default_rng(0), [2100], 800, total=3000)
    ((window,),) = [t.windows for t in found(samples)]
    np.testing.assert_allclose(np.angle(window), np.angle(samples[-1024:]), atol=1e-5)


def test_a_labelled_file_is_one_capture_and_an_unlabelled_one_many():
    rng, starts = np.random.default_rng(0), [[1000, 12_000], [500], [], [9000], [3000]]
    captures = [bursts(rng, each) for each in [*starts, [0, 8000, 16_000], []]]
    devices = ["a", "a", "a", "b", "b", None, None]
    dataset = from_arrays(captures, devices)
    assert dataset.owners.tolist() == [0, 0, 0, 1, 1, -1, -1, -1]
    assert dataset.window_counts.tolist() == [4, 2, 0, 2, 2, 2, 2, 2]
    assert list(map(len, all_windows(dataset))) == dataset.window_counts.tolist()
    assert dataset.silence == pytest.approx(1 - 16 / (7 * 19))
    assert from_arrays(captures, devices, bursts=False).window_counts.tolist() == [19] * 7
    with pytest.raises(DataError, match=r"2\.npy: .* device 'c', it holds only zeros or noise"):
        from_arrays(captures[:5], list("aacbb"))


@pytest.mark.parametrize("rate", [200e3, 250e3, 1.024e6, 2.4e6])
@pytest.mark.parametrize("center", [434e6, 433.97e6])
def test_another_rate_or_tuning_is_converted(rate, center):
    start, length, cycles = int(0.1 * rate), int(0.02 * rate), (434.025e6 - center) / rate
    samples = bursts(np.random.default_rng(0), [start], length, 3 * start, cycles) + 0.1
    (burst,) = found(save(f"g1_{center / 1e6}M_{rate / 1e3:g}k.cf32", samples))
    assert (burst.start, burst.duration) == pytest.approx((0.1, 0.02), abs=4e-4)
    assert pitch(burst.windows) == pytest.approx(25e3 / 250e3, abs=1e-3)


def test_a_file_that_does_not_cover_the_channel_is_refused():
    samples = bursts(np.random.default_rng(0), [1000])
    with pytest.raises(DataError, match=r"covers 867,875,000 to 868,125,000 Hz, and .* 433,9"):
        found(save("g1_868M_250k.cf32", samples))
    with pytest.raises(DataError, match="its sample_rate is 250,000 Hz, but 1,000,000"):
        found("g1_868M_250k.cf32", sample_rate=1e6)


def test_a_channel_hides_its_neighbours():
    rng = np.random.default_rng(0)
    captures = [
        bursts(rng, [40_000], 20_000, 100_000, 0.21)
        + 5 * bursts(rng, [8000], 80_000, 100_000, -0.1)
        for _ in range(4)
    ]
    channel = {"sample_rate": 1e6, "offset": 200e3, "bandwidth": 100e3}
    for settings, cycles, count in [({}, 0.01, 19), ({"resample": 125e3}, 0.08, 2)]:
        dataset = from_arrays(captures, list("aabb"), **channel, **settings)
        assert dataset.window_counts.tolist() == [count] * 4
        assert pitch(all_windows(dataset)[0]) == pytest.approx(cycles, abs=1e-3)


def test_mixed_rates_are_refused_by_name_or_resampled():
    rng = np.random.default_rng(0)
    for name, times in [("a/0_250k", 1), ("a/1_250k", 1), ("b/0_250k", 1), ("b/1_1000k", 4)]:
        save(f"data/{name}.cf32", bursts(rng, [4000], 3000 * times, 20_000 * times, 0.125 / times))
    with pytest.raises(DataError, match=r"1,000,000 Hz in data/b/1_1000k\.cf32.*dataset\.resample"):
        open_files("data")
    dataset = open_files("data", resample=250e3)
    assert list(map(pitch, all_windows(dataset))) == [0.125] * 4
    assert dataset.inventory.captures.sample_rate.tolist() == [250e3] * 3 + [1e6]


def test_a_saved_preprocessing_cuts_a_file_as_training_did():
    for number, device in enumerate("aabb"):
        samples = bursts(np.random.default_rng(number), [3000], 9000)
        save(f"data/{device}/{number}_433.92M_500k.iq", quantised(samples, "i1"))
    dataset = open_files("data", dtype="cs8", offset=40e3, resample=250e3, capture_windows=3)
    how = Preprocessing(**json.loads(json.dumps(asdict(dataset.preprocessing))))
    assert how == dataset.preprocessing
    cut = [t.windows for file in signal_files(["data"]).files for t in found(file, how)]
    np.testing.assert_allclose(cut, all_windows(dataset), atol=1e-5)


def test_rows_of_one_capture_are_one_transmission():
    np.savez("x.npz", iq=noise(np.random.default_rng(0), 4, 6, 8), capture=[7, 7, -1, -1])
    rows = found("x.npz", Preprocessing(shape=(6, 4)))
    assert [(t.row, len(t.windows), t.start) for t in rows] == [
        (0, 4, None),
        (2, 2, None),
        (3, 2, None),
    ]
    with pytest.raises(DataError, match="cannot be cut into windows of"):
        found("x.npz", Preprocessing(shape=(1024,)))


def test_listing_names_each_signal_once_and_leaves_bad_ones_to_their_opening():
    names = ["a.cu8", "b.sigmf-data", "b.sigmf-meta", "c.dat", "c.sigmf-meta", "d.sigmf-meta"]
    for name in [*names, "README", "._a.cu8"]:
        save(f"in/{name}", np.frombuffer(b"{}", np.uint8))
    listing = signal_files(["in", "in/a.cu8", "gone.txt"])
    expected = ["a.cu8", "b.sigmf-meta", "c.sigmf-meta", "d.sigmf-meta", "gone.txt"]
    assert [file.name for file in listing.files] == expected
    assert listing.ignored == [Path("in/._a.cu8"), Path("in/README")]
    with pytest.raises(DataError, match=r"gone\.txt: cannot be read: No such file"):
        found("gone.txt")


def test_finding_transmissions_imports_only_numpy():
    modules = "rffbench.datasets.readers.transmissions, rffbench.datasets.readers.listing"
    program = f"import sys, {modules}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"scipy", "h5py", "sigmf", "soundfile", "torch"} & set(imported)
