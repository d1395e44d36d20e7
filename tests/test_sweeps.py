import json
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    BENCH,
    SMALL,
    command,
    load_study,
    open_files,
    planned,
    tone,
    write_folder,
    written,
)
from optuna.trial import TrialState

from rffbench import bench
from rffbench.bench.store.folder import Folder
from rffbench.bench.store.records import read_all
from rffbench.datasets.split import deal
from rffbench.methods.registry import METHODS
from rffbench.sweeps.search import Tuner, tune
from rffbench.sweeps.space import Dimension, Search

pytestmark = pytest.mark.usefixtures("in_process", "with_probes")


def searched(objective, trials, sampler="tpe", prune=True):
    space = {"x": {"low": 0.0, "high": 1.0}, "kind": ["a", "b"]}
    space = {key: Dimension.model_validate(value) for key, value in space.items()}
    defaults = {"x": 0.9, "kind": "a"}
    tuner = Tuner(
        Search(space=space, defaults=defaults, sampler=sampler, seeds=3, prune=prune, trials=trials)
    )
    tune([tuner], lambda batch, n: [objective(each.settings) for _, each in batch], lambda: None)
    return tuner


def hill(settings):
    return 100 - 100 * (settings["x"] - 0.3) ** 2 - 10 * (settings["kind"] == "a")


def candidates(store, cell):
    return [(t.params, t.value, t.state) for t in load_study(store, cell["study"]).trials]


def stored_trials(store):
    trials = [record for record in read_all(Folder(Path(store))) if record.is_trial]
    return sorted((t.tags["cell"], t.seed, t.metrics.get("validation_accuracy")) for t in trials)


@pytest.mark.parametrize("sampler", ["tpe", "random", "grid"])
def test_the_defaults_come_first_and_a_longer_search_extends_a_shorter(sampler):
    short, long = searched(hill, 5, sampler), searched(hill, 7, sampler)
    assert short.candidates[0].settings == {"x": 0.9, "kind": "a"}
    assert (len(long.candidates), long.candidates[:5]) == (7, short.candidates)


def test_tpe_climbs_the_hill_and_prunes_the_poor():
    tuner = searched(hill, 32)
    assert tuner.winner.settings == {"x": pytest.approx(0.3, abs=0.05), "kind": "b"}
    pruned = [each for each in tuner.candidates if each.state == "pruned"]
    assert pruned
    assert all(len(each.accuracies) < 3 and each.value < tuner.winner.value for each in pruned)
    assert {each.state for each in searched(hill, 32, prune=False).candidates} == {"complete"}


def test_a_whole_grid_has_each_point_once_and_importance_finds_what_matters():
    points = [tuple(each.settings.values()) for each in searched(hill, None, "grid").candidates]
    assert sorted(points[1:]) == [(x, kind) for x in (0, 0.5, 1) for kind in "ab"]
    shares = searched(lambda settings: 100 * settings["x"], 24, "random", False).importances()
    assert shares["x"] > 0.9


@pytest.mark.parametrize("name", METHODS)
def test_every_method_has_a_space_that_holds_its_defaults(name):
    (entry,) = planned(method=name, trials=2)
    assert entry.search.space
    assert all(entry.search.defaults[key] in each for key, each in entry.search.space.items())


def test_the_winner_is_scored_on_other_seeds_and_its_options_paste(store, folder):
    options = {"dataset": folder, "method": "blurred,nearest", "store": store}
    cells = bench.sweep(trials=8, **options)
    cell, table = cells.filter(method="blurred").row(0, named=True), written(cells)
    assert cell["accuracy"] > cell["default_accuracy"]
    assert (cell["seed_ids"], cell["candidates"]) == ([0, 1, 2], 8)
    assert "default" in table.splitlines()[1]
    assert f"Tuning spent {cell['validation_labels']} more labels" in table
    assert "nearest has no setting to tune" in table

    pasted = shlex.split(re.search(r"Best of blurred .*?: (.*)", table)[1])[1::2]
    (entry,) = planned(
        dataset=str(folder), method="blurred", set=dict(p.split("=") for p in pasted)
    )
    assert entry.cell.settings == json.loads(cell["settings"])

    runs = {record.run_id: record for record in read_all(Folder(store))}
    study = load_study(store, cell["study"])
    assert study.best_params["blurred.blur"] == entry.cell.settings["blurred.blur"]
    for candidate in study.trials:
        parent = runs[candidate.user_attrs["mlflow_run"]]
        assert (parent.tags["state"], parent.tags["optuna_study"]) == (
            candidate.state.name.lower(),
            cell["study"],
        )
        for run in map(runs.get, candidate.user_attrs["mlflow_runs"]):
            assert run.tags["optuna_candidate"] == str(candidate.number)
            assert run.seed not in cell["seed_ids"]
            assert "test_accuracy" not in run.metrics


def test_changing_the_test_captures_cannot_change_the_winner(store, folder):
    options = {"dataset": folder, "method": "blurred", "trials": 6, "seeds": 4, "store": store}
    before = bench.sweep(**options).row(0, named=True)
    (entry,) = planned(dataset=str(folder), method="blurred", trials=6)
    dataset, files = open_files(folder), sorted(folder.glob("*/*"))
    tested = [np.concatenate(deal(dataset, entry.cell.rule, seed).test) for seed in range(4)]
    assert all(sorted(each) == sorted(tested[0]) for each in tested)
    for capture in tested[0]:
        tone(np.random.default_rng(capture), (dataset.owners[capture] + 1) % 3, 2048).tofile(
            files[capture]
        )

    after = bench.sweep(**options).row(0, named=True)
    assert after["study"] != before["study"]
    assert (after["winner"], candidates(store, after)) == (
        before["winner"],
        candidates(store, before),
    )
    assert bench.report(store=store)["variant"].n_unique() == 2
    assert after["accuracy"] < 34 < 60 < before["accuracy"]


def test_more_trials_extend_the_study_and_a_dry_run_counts_what_is_left(store, folder):
    options = {"dataset": folder, "method": "blurred", "store": store, "prune": False}
    first = bench.sweep(trials=3, **options).row(0, named=True)
    before, trained = candidates(store, first), stored_trials(store)
    done, more = (bench.dry_run(trials=n, **options).row(0, named=True) for n in (3, 5))
    assert (done["trials"], done["finished"], done["seconds"]) == (len(trained), len(trained), None)
    assert (more["trials"], more["seconds"] > 0) == (5 * 3 + 2 * 3, True)
    assert stored_trials(store) == trained

    second = bench.sweep(trials=5, **options).row(0, named=True)
    assert (second["study"], candidates(store, second)[:3]) == (first["study"], before)
    assert len(set(stored_trials(store))) == len(stored_trials(store)) >= len(trained) + 6


def test_a_candidate_that_crashes_shows_as_failed_and_is_tried_again(store, folder):
    Path("grid.toml").write_text('sampler = "grid"\nspace.blurred.idle = [1, 2, 3]')
    options = {"dataset": folder, "method": "blurred", "settings": "blurred.trap=2", "store": store}
    Path("fault").touch()
    cells = bench.sweep("grid.toml", **options)
    assert (cells["crashed_candidates"][0], cells["seeds"][0]) == (1, 3)
    assert "3 candidates, 1 failed" in written(cells)
    assert "tuned over the whole grid" in written(cells)
    assert [state for *_, state in candidates(store, cells.row(0, named=True))].count(
        TrialState.FAIL
    ) == 1
    Path("fault").unlink()
    assert bench.sweep("grid.toml", **options)["failed_candidates"][0] == 0


def test_tuning_refuses_data_with_no_validation_side(tmp_path):
    with pytest.raises(bench.InputError, match="too few captures for a validation side"):
        bench.sweep(dataset=write_folder(tmp_path / "few", counts=(3, 3)), method="blurred")


@pytest.mark.endurance
def test_a_sweep_that_is_killed_halfway_ends_as_an_unbroken_one(store):
    arguments = ["sweep", "--method", "proposal", "--trials", "8", "--budget", "smoke"]
    arguments += ["--format", "json", *(f"--set={key}={value}" for key, value in SMALL.items())]
    broken = shutil.copytree(store, "broken")
    with subprocess.Popen([BENCH, *arguments, "--store", broken], stderr=subprocess.PIPE) as killed:
        next(line for line in killed.stderr if line.startswith(b"[14/"))
        killed.send_signal(signal.SIGKILL)
    assert 0 < len(stored_trials(broken)) < 18

    (whole,), (resumed,) = (
        json.loads(command(*arguments, "--store", place, "--workers", workers).stdout)
        for place, workers in ((store, 2), (broken, 1))
    )
    unstable = {"seconds": None, "run_ids": None}
    assert resumed | unstable == whole | unstable
    assert candidates(broken, resumed) == candidates(store, whole)
    assert stored_trials(broken) == stored_trials(store)
