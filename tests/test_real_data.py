"""Over-the-air captures, from the folder that BENCH_REAL_DATA names."""

import pytest
from helpers import result_of


@pytest.mark.parametrize("name", ["ism-bursts", "sl109h-pulses.npz"])
def test_one_label_names_most_transmitters(real_data, name):
    result = result_of(
        dataset=str(real_data / name), method="augmented", labels=1, budget=8000, first_seed=100
    )
    assert result.metrics["validation_accuracy"] > 80
