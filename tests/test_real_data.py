"""Over-the-air captures, from the folder that BENCH_REAL_DATA names."""

import numpy as np
import pytest
from helpers import noise, open_files, result_of
from signals import quantised

from rffbench.datasets.readers.transmissions import transmissions


@pytest.mark.parametrize("name", ["ism-bursts", "sl109h-pulses.npz"])
def test_one_label_names_most_transmitters(real_data, name):
    result = result_of(
        dataset=str(real_data / name), method="augmented", labels=1, budget=8000, first_seed=100
    )
    assert result.metrics["validation_accuracy"] > 80


def test_channel_estimates_name_a_device_at_an_unseen_site(real_data):
    options = {"split_by": "site", "labels": 20, "budget": 8000, "first_seed": 101}
    result = result_of(dataset=str(real_data / "wifi-csi-sites.npz"), method="augmented", **options)
    assert result.metrics["validation_accuracy"] > 50  # chance is 25


@pytest.mark.parametrize("floor_db", [(-45, -45), (-30, -30), (-35, -20)])
def test_captures_spliced_into_noise_are_each_found_once(real_data, floor_db):
    dataset = open_files(real_data / "ism-bursts")
    assert dataset.inventory.captures.transmissions.tolist() == [1] * 280
    rng, length = np.random.default_rng(100), 282 * 40_000
    level = 10 ** (np.linspace(*floor_db, length, dtype=np.float32) / 20)
    band = quantised(level * noise(rng, length) / 2**0.5, "u1")
    starts = 40_000 * np.arange(1, 281) + rng.integers(9000, size=280)
    for start, path in zip(starts, rng.permutation(dataset.inventory.captures.path), strict=True):
        band[start : start + 8192] = np.fromfile(path, np.uint8).reshape(-1, 2)
    found = [each.first for each in transmissions(band, dataset.preprocessing)]
    np.testing.assert_allclose(found, starts, atol=128)
