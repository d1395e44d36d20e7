"""The rules of docs/protocol.md, by number."""

import dataclasses
import pkgutil
import shutil
from pathlib import Path

import numpy as np
import probes
import pytest
import torch
from helpers import (
    BRISK,
    NETWORK_METHODS,
    SMALL,
    all_windows,
    essence,
    noise,
    open_files,
    planned,
    result_of,
    tone,
    toy_context,
    toy_data,
    write_folder,
    written,
)
from scipy import stats

from rffbench import bench
from rffbench.bench.trials.data import Windows, split_for
from rffbench.bench.trials.guesses import pooled
from rffbench.bench.trials.scoring import score, score_pseudo_labels
from rffbench.datasets.dataset import Dataset
from rffbench.datasets.split import SplitRule, deal, select
from rffbench.datasets.types import Signal
from rffbench.methods.registry import METHODS
from rffbench.methods.training.trainer import Trainer

BUILT_IN = [*NETWORK_METHODS, "features", "auto"]  # demodfit declines these toy signals
pytestmark = pytest.mark.usefixtures("with_probes")


def catalogue(counts):
    owners = np.repeat(np.arange(len(counts)), counts)
    devices = tuple(map(str, range(len(counts))))
    return Dataset(devices=devices, owners=owners, signal=Signal(shape=(32,)), windows=None)


def shown(**options):
    """What a method receives, and the windows that it is then scored on."""
    result_of(method="nearest", **options)
    return probes.SEEN[-1]["data"], probes.SEEN[-1]["scored"]


def contents(*batches):
    return {window.tobytes() for batch in batches for window in batch}


@pytest.mark.parametrize(
    ("count", "sizes"), [(2, [1, 0, 1]), (4, [3, 0, 1]), (5, [3, 1, 1]), (100, [60, 20, 20])]
)
def test_1_each_device_is_split_three_one_one(count, sizes):
    sides = deal(catalogue([count, 50]), SplitRule(), seed=0)
    parts = [sides.train[0], sides.validation[0], sides.test[0]]
    assert list(map(len, parts)) == sizes
    assert sorted(np.concatenate(parts)) == list(range(count))


@pytest.mark.parametrize("seed", range(4))
def test_1_no_capture_and_no_copy_is_on_two_sides(folder, seed):
    capture_of = {
        w: n for n, ws in enumerate(all_windows(open_files(folder))) for w in contents(ws)
    }
    (folder / "unlabeled").mkdir()
    for file in list(folder.glob("radio*/*")):
        shutil.copy(file, file.with_stem(f"{file.stem}_copy"))
        shutil.copy(file, folder / "unlabeled" / f"{file.parent.name}{file.name}")
    data, (test, validation) = shown(dataset=str(folder), first_seed=seed)
    sides = (data.labeled, data.unlabeled, validation, test)
    captures = [{capture_of[window] for window in contents(side)} for side in sides]
    assert sum(map(len, captures)) == len(set().union(*captures)) == 37


def test_2_a_method_gets_no_held_out_window_and_no_trace_of_a_label(folder):
    data, scored = shown(dataset=str(folder), labels=1)
    assert not contents(data.labeled, data.unlabeled) & contents(*scored)
    assert "radio" not in repr(probes.SEEN[-1])
    assert {field.name for field in dataclasses.fields(data)} == {
        *("signal", "devices", "targets"),
        *("labeled", "labeled_captures", "unlabeled", "unlabeled_captures"),
    }
    hidden = probes.spectra(data.unlabeled).argmax(axis=1) // 102  # the tone names the device
    assert np.mean(hidden[1:] == hidden[:-1]) < 0.6
    assert abs(stats.spearmanr(data.unlabeled_captures, hidden).statistic) < 0.6
    assert all(len(set(hidden[data.unlabeled_captures == n])) == 1 for n in data.unlabeled_captures)


@pytest.mark.parametrize("name", BUILT_IN)
def test_2_a_prediction_does_not_depend_on_its_company(name):
    classify = pkgutil.resolve_name(METHODS[name])().fit(toy_data(), toy_context()).classifier
    windows = noise(np.random.default_rng(1), 70, 64)
    together = classify(windows)
    np.testing.assert_array_equal(classify(windows[40:41]), together[40:41])
    np.testing.assert_array_equal(classify(windows[::-1].copy()), together[::-1])


def test_3_the_stated_labels_are_all_that_training_uses(folder):
    before = result_of(method="proposal", dataset=str(folder), labels=2, budget=1000)
    data, _ = shown(dataset=str(folder), labels=2)
    assert [len(set(data.labeled_captures[data.targets == d])) for d in range(3)] == [2, 2, 2]

    (entry,) = planned(method="proposal", dataset=str(folder), labels=2)
    files, rng = sorted(folder.glob("*/*")), np.random.default_rng(0)
    for capture in split_for(open_files(folder), entry.trials[0]).validation:
        tone(rng, 3, 2048).tofile(files[capture])
    after = result_of(method="proposal", dataset=str(folder), labels=2, budget=1000)
    assert after.metrics["validation_accuracy"] != before.metrics["validation_accuracy"]
    assert (after.curves, after.confusion["test"]) == (before.curves, before.confusion["test"])


@pytest.mark.parametrize("seed", range(10))
def test_4_more_labels_extend_fewer_and_leave_the_rest_alone(seed):
    dataset = catalogue(np.random.default_rng(seed).integers(20, 60, size=4))
    few, many = (
        select(dataset, deal(dataset, SplitRule(), seed), labels, 3, None) for labels in (2, 7)
    )
    assert set(few.labeled) < set(many.labeled)
    assert np.bincount(dataset.owners[many.labeled]).tolist() == [7] * 4
    assert (few.test.tolist(), few.unlabeled.tolist()) == (
        many.test.tolist(),
        many.unlabeled.tolist(),
    )
    assert set(few.test) != set(
        select(dataset, deal(dataset, SplitRule(), seed + 1), 2, 3, None).test
    )


def test_4_a_seed_gives_every_method_the_same_data_and_first_weights(monkeypatch):
    starts = []

    def stop_at_the_start(trainer, *_, **__):
        weights = torch.cat([weight.flatten() for weight in trainer.network.parameters()])
        starts.append((weights.tolist(), trainer.labeled.tolist()))
        trainer.forward(trainer.labeled)

    monkeypatch.setattr(Trainer, "run", stop_at_the_start)
    for name in NETWORK_METHODS:
        result_of(method=name, set=SMALL)
    assert all(start == starts[0] for start in starts)
    result_of(method="supervised", set=SMALL, first_seed=1)
    assert all(new != old for new, old in zip(starts[-1], starts[0], strict=True))


def test_5_the_order_of_trials_changes_no_bit():
    forwards = [essence(result_of(method=name, set=SMALL)) for name in BUILT_IN]
    backwards = [essence(result_of(method=name, set=SMALL)) for name in reversed(BUILT_IN)]
    assert forwards == backwards[::-1]


def test_5_precision_and_threads_are_part_of_the_spec():
    changes = [{"precision": "float32"}, {"precision": "bfloat16"}, {"threads": 2}]
    cells = [planned(set={f"hardware.{k}": v for k, v in c.items()})[0].cell for c in changes]
    cells.append(dataclasses.replace(cells[0], device="cuda"))
    assert len({cell.key for cell in cells}) == 4


def test_6_the_interval_is_students_and_one_seed_has_none(store):
    options = {"method": "nearest", "settings": SMALL, "store": store}
    (cell,) = bench.run(seeds=4, **options).to_dicts()
    low, high = stats.ttest_1samp(cell["per_seed"], 0).confidence_interval(0.95)
    assert high > low
    assert (cell["accuracy"], cell["ci95"]) == pytest.approx(((high + low) / 2, (high - low) / 2))
    single = bench.run(seeds=1, **options)
    assert (single["ci95"][0], single["std"][0]) == (None, None)
    assert f" {cell['per_seed'][0]:.1f} (1)" in written(single)


def test_6_a_diverged_trial_scores_chance_and_stays_in_the_mean(folder, store):
    Path("fault").write_text("nan")
    cells = bench.run(dataset=folder, method="faulty", store=store)
    assert cells["per_seed"][0].to_list() == pytest.approx([100, 100 / 3, 100])
    assert cells.select("failed", "seeds", "rank").row(0) == (1, 3, 1)
    assert "1 of 3 trials diverged" in written(cells)
    result = result_of(method="supervised", set=SMALL | {"train.lr": 1e30})
    assert (result.outcome, result.metrics["test_accuracy"]) == ("diverged", 10)


@pytest.mark.parametrize(("fault", "cause"), [("raise", "boom"), ("die", "its process died")])
def test_6_a_crash_is_shown_unranked_and_tried_again(folder, store, fault, cause):
    Path("fault").write_text(fault)
    options = {"dataset": folder, "method": "faulty,nearest", "store": store}
    cells = bench.run(**options)
    assert cells.select("seed_ids", "failed", "rank").rows() == [
        ([0, 2], 1, None),
        ([0, 1, 2], 0, 1),
    ]
    assert "faulty is not ranked: 1 of 3 trials crashed" in written(cells)
    assert cause in written(cells)
    Path("fault").unlink()
    again = bench.run(**options)
    assert again.select("seeds", "failed").rows() == [(3, 0), (3, 0)]
    assert set(cells["run_ids"][0]) < set(again["run_ids"][0])


def test_6_an_unlabeled_loss_that_never_engaged_is_marked(store):
    settings = SMALL | {"proposal.tau": 1, "fixmatch.threshold": 0}
    cells = bench.run(
        method="proposal,fixmatch", budget=300, seeds=1, settings=settings, store=store
    )
    assert cells["unengaged"].to_list() == [1, 0]
    assert "† proposal: its unlabelled loss never engaged" in written(cells)


def test_6_accuracy_is_averaged_over_devices():
    probabilities = np.array([[0.6, 0.4], [0.6, 0.4], [0.0, 1.0], [0.3, 0.7]])
    windows = Windows(None, np.array([0, 0, 0, 1]), np.array([0, 0, 0, 1]))
    scored = score(pooled(probabilities, windows.captures), windows, [0, 1], catalogue([1, 1]))
    assert scored.accuracy == pytest.approx((200 / 3 + 100) / 2)
    assert (scored.capture_accuracy, scored.confusion.tolist()) == (50, [[2, 1, 0], [0, 1, 0]])
    pseudo = score_pseudo_labels(np.array([0, 1, 1, -1]), hidden=np.array([0, 0, -1, 1]))
    assert pseudo == {"accepted": 75, "pseudo_label_accuracy": 50}


@pytest.mark.parametrize("style", ["table", "markdown", "latex"])
def test_7_and_9_a_table_names_its_conditions(store, style):
    write_folder(Path("lab"), counts=(10, 10), length=1024)
    for file in Path("lab").glob("*/*"):
        np.pad(np.fromfile(file, np.complex64)[:1024], (0, 3072)).tofile(file)
    table = written(bench.run(dataset="lab", method="nearest", seeds=1, store=store), style)
    for part in ("lab: test", "3:1:1", "budget quick", "final model", "1024", "4 test captures"):
        assert part in table
    assert "75.0% dropped as silence" in table.replace("\\", "")


def test_8_nothing_that_training_sees_depends_on_the_test_side(folder):
    before, _ = shown(dataset=str(folder))
    files = sorted(folder.glob("*/*"))
    for capture in np.concatenate(deal(open_files(folder), SplitRule(), 0).test):
        (1000 * np.fromfile(files[capture], np.complex64) + 50).tofile(files[capture])
    after, _ = shown(dataset=str(folder))
    np.testing.assert_array_equal(before.labeled, after.labeled)
    np.testing.assert_array_equal(before.unlabeled, after.unlabeled)


def test_9_the_dataset_alone_fixes_the_test_windows():
    _, (first, _) = shown(labels=1, unlabeled=0, budget="smoke")
    _, (second, _) = shown(labels=20, unlabeled=50, budget="standard")
    assert first.shape == (2000, 1024)
    np.testing.assert_array_equal(first, second)
    assert planned(budget="paper")[0].facts["scored_captures"] == 20_000


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize(("spacing", "low", "high"), [(0, 27, 40), (1, 80, 100)])
def test_every_method_scores_chance_only_on_identical_devices(name, spacing, low, high):
    """600 guesses at a third have a deviation of 1.9 points."""
    rng, devices = np.random.default_rng(0), np.repeat(range(3), 1000)
    np.savez("x.npz", iq=[tone(rng, spacing * device, 64) for device in devices], device=devices)
    result = result_of(dataset="x.npz", method=name, unlabeled=30, budget=4000, set=BRISK)
    assert low <= result.metrics["test_accuracy"] <= high


@pytest.mark.parametrize(("identical", "low", "high"), [(True, 7.5, 12.5), (False, 15, 100)])
def test_identical_amplifiers_score_chance(identical, low, high):
    settings = {"dataset.length": 128, "dataset.identical": identical}
    result = result_of(method="supervised", labels=30, budget=4000, set=settings)
    assert low < result.metrics["test_accuracy"] < high
