import json

import numpy as np
import pytest
from helpers import SMALL, noise, planned, result_of, tone, toy_data, write_folder, written
from probes import SEEN

from rffbench import bench
from rffbench.bench.trials.data import known_devices, open_dataset, split_for
from rffbench.bench.trials.scenario import drifted
from rffbench.datasets.types import Signal

pytestmark = pytest.mark.usefixtures("in_process", "with_probes")


def owners_of(seed=0, **options):
    (entry,) = planned(method="nearest", first_seed=seed, **options)
    dataset, (trial,) = open_dataset(entry.cell), entry.trials
    split = split_for(dataset, trial)
    counts = {
        side: np.bincount(dataset.owners[each], minlength=10) for side, each in vars(split).items()
    }
    return counts, known_devices(dataset, trial)


def test_strangers_give_no_label_and_are_unlabelled_only_if_set():
    counts, known = owners_of(unknown=3, set=SMALL)
    assert len(known) == 7
    assert (
        counts["labeled"].nonzero()[0].tolist()
        == counts["unlabeled"].nonzero()[0].tolist()
        == list(known)
    )
    assert counts["test"].all()
    counts, _ = owners_of(unknown=3, set=SMALL | {"scenario.strangers": True})
    assert (counts["unlabeled"].all(), counts["labeled"].nonzero()[0].tolist()) == (
        True,
        list(known),
    )
    assert list(owners_of(1, unknown=3, set=SMALL)[1]) != list(known)


def test_imbalance_thins_the_unlabelled_set_alone():
    counts, _ = owners_of(set={"scenario.imbalance": 20})
    assert (counts["unlabeled"].max(), counts["unlabeled"].min()) == (100, 5)
    assert set(counts["labeled"]) == {10}


def test_rejection_is_scored_and_reported(tmp_path, store):
    folder = write_folder(tmp_path / "five", counts=[25] * 5)
    cells = bench.run(dataset=folder, method="nearest", unknown=2, store=store, workers=1)
    (cell,) = json.loads(written(cells, "json"))
    assert (cell["accuracy"], cell["auroc"], cell["strangers_rejected"]) == (100, 1, 100)
    assert cell["known_rejected"] < 25
    assert "Chance is 33.3" in written(cells)
    assert written(bench.report(store=store, out="out"), per_device=True).startswith(written(cells))


def test_identical_devices_cannot_be_told_from_strangers():
    options = {"method": "nearest", "unknown": 5, "set": {"dataset.length": 64}}
    assert result_of(**options).metrics["test_auroc"] == pytest.approx(0.5, abs=0.06)


def test_a_test_capture_with_no_burst_is_wrong_and_never_a_label(tmp_path):
    folder, rng = write_folder(tmp_path / "lab", counts=(5, 5)), np.random.default_rng(0)
    for path in sorted(folder.glob("radio0/*"))[1:]:
        (0.1 * noise(rng, 4000)).tofile(path)
    for seed in range(4):
        result = result_of(dataset=str(folder), method="nearest", first_seed=seed)
        assert (result.metrics["test_accuracy"], result.metrics["test_capture_accuracy"]) == (
            50,
            50,
        )
        assert result.confusion["test"][0] == [0, 0, 1]
        assert set(SEEN[-1]["data"].targets) == {0, 1}


def test_drift_spreads_the_captures_over_the_stated_range():
    windows = np.stack([tone(np.random.default_rng(0), 0, 2000)] * 12)
    data = toy_data(shape=(2000,))
    data = type(data)(
        **vars(data) | {"labeled": windows, "signal": Signal(shape=(2000,), sample_rate=1e6)}
    )
    moved = drifted(data, 20e3, seed=0)
    hertz = np.abs(np.fft.fft(moved.labeled)).argmax(axis=1) * 500 - 53_700
    assert -20_500 < hertz.min() < -18_000 < 18_000 < hertz.max() < 20_500
    assert not set(moved.labeled_captures) & set(moved.unlabeled_captures)
    assert np.bincount(moved.targets).tolist() == [32] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"unknown": 9}, "the most is 8"),
        ({"settings": "scenario.strangers=true"}, "none without --unknown"),
        ({"settings": "scenario.drift=5", "dataset": "ofdm-phones"}, "is for waveforms"),
        ({"settings": "scenario.imbalance=0.5"}, "greater than or equal to 1"),
    ],
)
def test_what_cannot_be_is_refused(options, message):
    with pytest.raises(bench.InputError, match=message):
        bench.run(**options)
