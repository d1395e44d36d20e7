"""Caps, stretches, the inventory and the cache."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import all_windows, from_arrays, noise, open_files, tone
from signals import bursts, carrier, quantised, save

from rffbench.datasets.columns import restrict
from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers import reader


def numbered(rng, windows):
    """Windows of 32 samples, whose number is the turn of their first step, in milliradians."""
    samples = np.exp(2j * np.pi * rng.random((windows, 32)))
    samples[:, 1] = samples[:, 0] * np.exp(1e-3j * np.arange(windows))
    return samples.ravel()


def numbers(windows):
    return np.round(1e3 * np.angle(windows[:, 1] / windows[:, 0])).astype(int).tolist()


def of_sizes(sizes, devices, **settings):
    rng = np.random.default_rng(0)
    captures = [numbered(rng, size) for size in sizes]
    return from_arrays(captures, devices, window=32, bursts=False, **settings)


def test_the_cap_of_a_capture_samples_it_evenly():
    dataset = of_sizes([100, 3, 4, 8], list("aabb"), capture_windows=4)
    kept = list(map(numbers, all_windows(dataset)))
    assert kept == [[12, 37, 62, 87], [0, 1, 2], [0, 1, 2, 3], [1, 3, 5, 7]]
    assert "15 of 115 windows" in dataset.notes[0]


@pytest.mark.parametrize("seed", range(20))
def test_the_total_is_kept_and_no_device_is_crowded_out(seed):
    rng = np.random.default_rng(seed)
    devices = [*"aabbcc", *rng.choice(["a", "b", ""], rng.integers(80), p=[0.3, 0.1, 0.6])]
    sizes, total = rng.integers(1, 40, len(devices)), int(rng.integers(12, 900))
    dataset = of_sizes(sizes, devices, total_windows=total)
    counts = dataset.window_counts
    assert min(total, sizes.sum()) // 2 <= counts.sum() <= total
    assert counts.min() > 0
    assert np.bincount(dataset.owners + 1)[1:].min() >= 2


def test_a_sole_recording_is_cut_into_stretches_with_gaps():
    dataset = of_sizes([98, 5, 2, 2], list("abcc"))
    kept = list(map(numbers, all_windows(dataset)))
    assert kept[:5] == [list(range(start, start + 18)) for start in range(0, 100, 20)]
    assert kept[5:] == [[0], [2], [4], [0, 1], [0, 1]]
    assert dataset.inventory.captures.stretch.tolist() == [True] * 8 + [False] * 2
    assert dataset.notes[0].startswith("Train and test share the sole recording of a, b:")


def test_stretches_keep_transmissions_whole():
    rng = np.random.default_rng(0)
    captures = [bursts(rng, range(2000, 70_000, 10_000), total=70_000) for _ in "ab"]
    dataset = from_arrays(captures, ["a", "b"])
    assert dataset.inventory.captures.transmissions.tolist() == [1, 1, 2, 1, 2] * 2
    assert dataset.window_counts.tolist() == [2, 2, 4, 2, 4] * 2


def test_the_inventory_measures_what_was_recorded():
    rng = np.random.default_rng(0)
    for name, size in [("a/0", 0.1), ("a/1", 0.5), ("b/0", 1.2), ("b/1", 0.1), ("c/0", 0.2)]:
        samples = size * carrier(8192, 0.1013) + 0.004 * noise(rng, 8192)
        save(f"data/{name}_250k.cu8", quantised(samples, "u1"))
    shutil.copy("data/a/0_250k.cu8", "data/a/2_250k.cu8")
    Path("data/.DS_Store").touch()
    for settings in ({}, {"resample": 125e3}):
        inventory = restrict(open_files("data", **settings), [("device", "ab")]).inventory
        facts = inventory.captures
        assert facts.path.tolist() == [f"data/{n}_250k.cu8" for n in ("a/0", "a/1", "b/0", "b/1")]
        assert facts.samples.tolist() == [8192] * 4
        assert facts.power_db[[0, 1, 3]] == pytest.approx([-20, -6, -20], abs=0.1)
        beyond = 4 / np.pi * np.arccos(1 / 1.2)  # of a circle, outside a square
        assert facts.clipped == pytest.approx([0, 0, beyond, 0], abs=0.03)
    assert inventory.ignored == ("data/.DS_Store",)
    assert inventory.duplicates == (("data/a/2_250k.cu8", "data/a/0_250k.cu8"),)


def test_arrays_take_columns():
    grids = noise(np.random.default_rng(0), 5, 6, 8)
    dataset = from_arrays(
        grids, [1, 1, 1, 2, 2], {"day": [1, 1, 2, 1, 2], "capture": [0, 0, 1, 2, 3]}
    )
    assert (dataset.devices, dataset.signal.shape) == (("1", "2"), (6, 8))
    assert (dataset.window_counts.tolist(), "".join(dataset.columns["day"])) == (
        [2, 1, 1, 1],
        "1212",
    )


def essence(dataset):
    facts = {name: repr(values) for name, values in vars(dataset.inventory.captures).items()}
    plain = (dataset.digest, dataset.devices, dataset.notes, dataset.preprocessing, dataset.silence)
    return plain, facts, dataset.owners.tolist(), [each.tobytes() for each in all_windows(dataset)]


def test_a_second_opening_reads_only_the_cache(folder, monkeypatch):
    expected = essence(open_files(folder))
    assert essence(open_files(folder, cache="cache")) == expected
    monkeypatch.setattr(reader, "survey", None)
    again = open_files(folder, cache="cache", modulation="qpsk", symbols=32)
    assert essence(again) == expected
    assert not all_windows(again)[0].flags.writeable  # mapped, not copied


def test_the_cache_follows_edits_and_settings_and_does_not_grow(folder):
    held = open_files(folder, cache="cache")
    before = essence(held)
    file = folder / "radio0" / "00.cf32"
    status = file.stat()
    tone(np.random.default_rng(9), 0, 2048).tofile(file)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert essence(open_files(folder, cache="cache")) == essence(open_files(folder)) != before
    assert essence(held) == before
    assert len(list(Path("cache").glob("*.windows"))) == 1
    assert open_files(folder, cache="cache", window=64).signal.shape == (64,)


@pytest.mark.parametrize("pattern", ["*.windows", "*.json"])
def test_a_half_written_cache_is_made_again(folder, pattern):
    expected = essence(open_files(folder, cache="cache"))
    (file,) = Path("cache").glob(pattern)
    os.truncate(file, file.stat().st_size // 2)
    assert essence(open_files(folder, cache="cache")) == expected


def test_grids_are_cached_for_each_cut_and_a_cache_is_no_device():
    for device in "ab":
        Path("data", device).mkdir(parents=True)
        np.save(f"data/{device}/x", noise(np.random.default_rng(ord(device)), 9, 6, 8))
    for symbols in (4, None, 4):
        dataset = open_files("data", cache="data/cache", symbols=symbols)
        assert (dataset.devices, dataset.signal.shape) == (("a", "b"), (6, symbols or 8))


def test_a_cache_that_cannot_be_written_is_named(folder):
    Path("file").touch()
    with pytest.raises(DataError, match="file/cache: cannot be written"):
        open_files(folder, cache="file/cache")
