"""Over-the-air captures, from the folder that BENCH_REAL_DATA names."""

import pytest
from helpers import result_of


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
