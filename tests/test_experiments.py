import json
import re
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from helpers import planned, result_of, written

from rffbench import bench
from rffbench.bench.planning.experiment_file import read_experiment
from rffbench.bench.trials.run import run_trial
from rffbench.sweeps.experiment import Experiment
from rffbench.sweeps.registry import EXPERIMENTS

pytestmark = pytest.mark.usefixtures("in_process")

FEW_PHONES = {
    "dataset": "ofdm-phones",
    "labels": 1,
    "unlabeled": 1,
    "where": "device=phone1,phone4",
}


def test_table1_is_within_five_percent_of_the_paper():
    sizes = bench.run("ofdm-table1")
    assert sizes["parameters"].to_list() == [11_170_565] * 4
    assert ((sizes["flops"] / sizes["published_flops"] - 1).abs() < 0.05).all()
    assert sizes["flops"][0] == pytest.approx(2 * 4_701e6, rel=1e-3)
    assert re.search(r"11.17 M +11.17 M +9,401 M +9,828 M", written(sizes))
    assert len(json.loads(written(sizes, "json"))) == 4


@pytest.mark.parametrize(("name", "cells"), [("ofdm-table2", 9), ("ofdm-table3", 4)])
def test_each_row_is_its_own_cell_with_a_published_figure(name, cells):
    entries = planned(experiment=name)
    assert len({entry.cell.key for entry in entries}) == cells
    assert all(entry.facts["published_accuracy"] and entry.trials for entry in entries)


@pytest.mark.parametrize("row", range(8))
def test_table2s_rows_train(row):
    entry = planned(experiment="ofdm-table2", budget=100)[row]
    assert entry.cell.labels is None
    cell = replace(entry.cell, labels=1, scored=1)
    result = run_trial(replace(entry.trials[0], cell=cell))
    assert result.outcome == "finished", result.error
    assert result.metrics.get("engaged") == (1 if "pretrained" in entry.facts["row"] else None)


@pytest.mark.parametrize("name", ["table3", *(f"fig{number}" for number in range(10, 16))])
def test_each_consistency_experiment_runs_at_smoke(name, store):
    options = {"budget": "smoke", "seeds": 1, "store": store, "workers": 1}
    options |= {"counts": "10+100" if name == "table3" else "10+20"}
    options |= {"settings": {"dataset.length": 64, "dataset.size": 200}}
    options |= {"trials": 3, "tuning_seeds": 1} if name == "fig12" else {}
    cells = bench.run(name, **options)
    assert cells["seeds"].to_list() == [1] * len(cells)
    assert len(cells) == (len(read_experiment(name).rows) or {"table3": 4, "fig12": 1}[name])
    assert bench.report(name, **options)["run_ids"].sort().equals(cells["run_ids"].sort())
    assert ("71.53 ± 1.32" in written(cells)) == (name == "table3")
    assert bool(re.search(r"  [01] of 1 ", written(cells))) == (name in ("fig13", "fig15"))


def test_table3_has_the_papers_36_cells_each_with_its_figure():
    entries = planned(experiment="table3", budget="paper")
    assert len(entries) == 36
    assert all(entry.facts["published_accuracy"] and entry.trials for entry in entries)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trails = 4", "unknown key 'trails': did you mean trials"),
        ('trials = "many"', "trials = 'many': should be a valid integer"),
        ('sampler = "tpee"', "sampler = 'tpee': should be 'tpe'"),
        ('counts = ["10"]', "counts = '10': should be LABELS"),
        ("space.proposal.tau = []", "space.proposal.tau: is empty"),
        ("space.proposal.tau = { low = 0.9, high = 0.5 }", "space.proposal.tau: is an empty range"),
        ("space.proposal.tau = { low = 0.1, high = 1, lg = true }", "tau: unknown key 'lg'"),
        ("space.proposal.tau = { low = 0, high = 1, log = true }", "low must be over 0"),
        ("space.proposal.tau = [0.5, 7]", "space.proposal.tau=7: should be less"),
        ('space.proposal.tau = "wide"', "space.proposal.tau: should be a list"),
        ("space.proposal.tua = [0.5]", "unknown setting 'proposal.tua': did you mean"),
        ("space.dataset.snr_db = [5]", "only a method's and a backbone's"),
    ],
)
def test_a_bad_sweep_file_is_refused_by_file_and_key(text, message):
    Path("mine.toml").write_text(text)
    with pytest.raises(bench.InputError, match=f"^mine.toml: .*{re.escape(message)}"):
        bench.sweep("mine.toml")
    assert not Path("bench-runs").exists()


@pytest.mark.parametrize("name", ["proposal", "auto"])  # test_models has the others on grids
def test_a_trial_runs_on_grids(name):
    assert result_of(method=name, **FEW_PHONES).outcome == "finished"


def test_short_budgets_scale_grids_down_and_say_so_and_paper_does_not():
    short, paper = (planned(dataset="ofdm-phones", budget=b)[0] for b in ("quick", "paper"))
    assert (short.facts["window"], paper.facts["window"]) == ("108 × 32", "108 × 1200")
    assert "windows of 32" in short.facts["notes"]
    assert ("width 16" in short.facts["caveats"], paper.facts["caveats"]) == (True, "")
    assert paper.cell.backbone.settings["width"] == 64
    recipe = planned(method="contrastive", budget="paper")[0].cell.method.build()
    rates = (recipe.lr * recipe.pretrain_rate, recipe.lr)
    assert (recipe.optimizer, recipe.batch_size, rates) == ("sgd", 32, (1e-3, 1e-2))


def test_what_does_not_fit_the_kind_of_window_is_skipped_with_the_reason():
    assert (
        "does not take a grid"
        in planned(dataset="ofdm-phones", backbone="resnet1d")[0].facts["skipped"]
    )
    (entry,) = planned(method="contrastive", set={"contrastive.view": "rerank"})
    assert "needs a grid's subcarriers" in entry.facts["skipped"]


MINE = """
dataset = "../captures"
method = "nearest"
labels = [1, 2]
first-seed = 5
source = "a paper"
published = [{ name = "plain", labels = 2, accuracy = 12.5 }]
[set]
dataset.sample_rate = 1e6
[[rows]]
name = "plain"
[[rows]]
name = "same again"
labels = 2
[[rows]]
name = "other rate"
set = { "dataset.sample_rate" = 2e6 }
"""


@pytest.fixture
def mine(folder, with_probes):
    Path("work").mkdir()
    Path("work/mine.toml").write_text(MINE.replace("\n", "\r\n"), encoding="utf-8-sig")
    return "work/mine.toml"


def test_rows_differ_in_any_setting_and_published_figures_stand_apart(mine, store):
    cells = bench.run(mine, seeds=1, store=store)
    assert cells["seed_ids"].to_list() == [[5]] * 5
    assert cells["run_ids"].n_unique() == 4
    lines = written(cells, "markdown").splitlines()
    assert lines[2] == "| method | 1 + rest | 2 + rest | published |"
    assert lines[4] == "| plain | **100.0 (1)** | **100.0 (1)** | 12.50 |"
    assert lines[5] == "| same again |  | **100.0 (1)** |  |"
    assert lines[-1] == "Published figures were not measured here. They are from a paper."


def test_options_override_the_file_and_a_row_keeps_what_it_states(mine):
    entries = planned(experiment=mine, labels=3, set={"dataset.sample_rate": 5})
    found = [(e.cell.labels, e.cell.settings["dataset.sample_rate"]) for e in entries]
    assert found == [(3, 5), (2, 5), (3, 2e6)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sedes = 3", "unknown key 'sedes': did you mean seeds?"),
        ("seeds = 'many'", "seeds = 'many': should be a valid integer"),
        ("labels = []", "labels = []"),
        ("rows = [{ method = 'proposal' }]", "entry 1 of rows: name is missing"),
        ("rows = [{ name = 'a', seeds = 1 }]", "entry 1 of rows: unknown key 'seeds'"),
        ("rows = [{ name = 'a' }, { name = 'a' }]", "two rows are named 'a'"),
        ("rows = [{ name = 'a', batch = 8 }]", "row 'a': batch is for sizes"),
        (
            "rows = [{name = 'a', set.backbone.depth = 10}, {name = 'b', backbone = 'resnet18'}]",
            "backbone.depth has no effect on row 'a'",
        ),
        ("published = [{ name = 'propsal', accuracy = 1 }]", "did you mean proposal?"),
        ("set.proposal.tau = 9", "proposal.tau=9"),
        ("method = 'propsal'", "did you mean proposal?"),
        ("# nothing", "is empty"),
        ("seeds = ", "is not TOML"),
    ],
)
def test_a_bad_file_is_named_with_its_key(text, message):
    Path("bad.toml").write_text(text)
    with pytest.raises(bench.InputError, match=f"^bad.toml: .*{re.escape(message)}"):
        bench.run("bad.toml")


def test_experiments_are_listed_and_a_misspelt_one_gets_the_nearest():
    assert set(bench.components().filter(kind="experiment")["name"]) == set(EXPERIMENTS)
    with pytest.raises(bench.InputError, match="did you mean ofdm-table2"):
        bench.run("ofdm_table2")


def test_an_override_cannot_make_a_rows_name_false():
    with pytest.raises(bench.InputError, match=r"contrastive\.pretrain has no effect on row"):
        bench.run("ofdm-table2", method="supervised")
    assert not planned(experiment="ofdm-table2", labels=2)[0].facts.get("published_accuracy")
    assert "down to width 16" in written(bench.run("ofdm-table1", budget="quick"))


def test_what_a_row_inherits():
    rows = [
        {"name": "own rule", "split_by": "day", "where": {"day": [date(2026, 1, 2)]}},
        {"name": "own rate", "set": {"train.lr": 1}},
        {"name": "own data", "dataset": "pa-awgn"},
    ]
    top = {"test_on": "site=a", "where": {"town": "Paris, FR"}, "set": {"proposal.lr": 2}}
    rule, rate, data = Experiment(rows=rows, **top).full_rows()
    assert (rule.test_on, rule.where) == ({}, {"town": ["Paris, FR"], "day": ["2026-01-02"]})
    assert (rate.test_on, rate.set) == ({"site": ["a"]}, {"train.lr": 1})
    assert (data.test_on, data.where, data.set) == ({}, {}, {"proposal.lr": 2})


def test_a_setting_goes_across_and_the_oracle_is_a_marked_ceiling(store, with_probes):
    options = {"method": "nearest,oracle", "counts": "2+2", "seeds": 1, "store": store}
    options |= {"settings": {"dataset.size": 50}}
    cells = bench.run("snr", workers=1, **options)
    oracle = cells.filter(method="oracle")
    assert oracle["at"].to_list() == [0, 6, 12, 18, 24]
    assert oracle["accuracy"][0] < 90 < 98 < oracle["accuracy"][-1]
    assert (oracle["rank"].null_count(), set(cells.filter(method="nearest")["rank"])) == (5, {1})
    header, _, _, ceiling = written(cells).splitlines()[1:5]
    assert header.split() == ["method", *(f"snr_db={snr}" for snr in oracle["at"].cast(int))]
    assert ceiling.startswith("oracle (ceiling)")
    assert written(bench.report("snr", out="out", **options)) == written(cells)
    assert Path("out/figures/1-accuracy-setting.pdf").exists()


def test_files_have_no_oracle_and_the_table_says_so(store, folder):
    cells = bench.run(dataset=folder, method="oracle", seeds=1, store=store)
    assert "oracle was skipped: only a simulator has an oracle" in written(cells)
    assert (cells["failed"][0], cells["accuracy"][0]) == (0, None)
