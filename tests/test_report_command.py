import base64
import csv
import html
import json
import re
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import SMALL, command, write_folder, written

from rffbench import bench

pytestmark = pytest.mark.usefixtures("in_process", "with_probes")

NAMES = ["<script>", "=1+1", "50%_a&b", "[red]", "$\\frac{$Δκ"]
PLUG_IN = """
from dataclasses import dataclass
from probes import Blurred

@dataclass(frozen=True, kw_only=True)
class Mine(Blurred):
    blur: float = {}
"""
OTHERS = "".join(
    f"\n@dataclass(frozen=True)\nclass {name}(Mine): pass\n" for name in ("Second", "Third")
)
SIMULATOR = """
from dataclasses import dataclass
from rffbench.datasets.simulators.pa_awgn import PaAwgn

@dataclass(frozen=True, kw_only=True)
class Lab(PaAwgn):
    snr_db: float = {}
"""


@pytest.fixture(scope="module")
def mixed(empty_store, tmp_path_factory):
    """A store with cells that must not be averaged together."""
    root = tmp_path_factory.mktemp("mixed")
    store, plug_in = shutil.copytree(empty_store, root / "store"), root / "mine.py"
    plug_in.write_text(PLUG_IN.format(0.5))
    options = {"method": f"{plug_in}:Mine", "store": store, "settings": SMALL, "seeds": 2}
    options |= {"workers": 1, "quiet": True}
    files = {
        "dataset": write_folder(root / "lab"),
        "settings": None,
        "where": "device=radio0,radio1",
    }
    variations = [
        {"labels": [1, 2]},
        {"settings": SMALL | {"Mine.blur": 0.25}, "labels": 1},
        {"settings": SMALL | {"dataset.snr_db": 3}},
        {"budget": "smoke"},
        {"budget": "smoke", "first_seed": 100},
        files,
        files | {"trials": 4},
    ]
    return store, [bench.run(**options | each) for each in variations]


def run_ids(*boards):
    return sorted(run for board in boards for runs in board["run_ids"] for run in runs)


def test_a_report_holds_each_cell_apart_and_writes_nothing(mixed):
    store, boards = mixed
    before = (store / "mlflow.db").read_bytes()
    cells = bench.report(store=store)
    assert run_ids(cells) == run_ids(*boards)
    assert sorted(cells["seeds"]) == [2] * 6 + [4]
    table = written(cells)
    assert table.count("test accuracy (%)") == 5
    assert "\nMine (blur=0.25) " in table
    assert "snr_db=3" in table
    assert (store / "mlflow.db").read_bytes() == before


def test_the_options_of_run_filter(mixed):
    store, boards = mixed

    def found(**options):
        return run_ids(bench.report(store=store, **options))

    assert found(budget="smoke", first_seed=100) == run_ids(boards[4])
    assert found(budget=1000, seeds=2) == run_ids(boards[3])
    assert found(settings="Mine.blur=.25") == run_ids(boards[1])
    assert found(labels=2) == run_ids(boards[0].filter(labels=2))
    assert found(dataset=store.parent / "lab", trials=1) == run_ids(boards[5])
    assert found(trials=4) == run_ids(boards[6])
    with pytest.raises(bench.InputError, match="has no such trials"):
        found(method="proposal")
    with pytest.raises(bench.InputError, match=r"did you mean Mine\.blur"):
        found(settings="Mine.blurr=1")
    with pytest.raises(bench.InputError, match="--against Yours: is in no table"):
        found(against="Yours")


def test_each_command_reproduces_its_cell_with_no_training(mixed, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    store = shutil.copytree(mixed[0], "copy")
    cells = bench.report(store=store, budget="smoke").vstack(bench.report(store=store, labels=3))
    assert len(cells) == 3
    for cell in cells.to_dicts():
        lines = [shlex.split(line)[1:] for line in cell["command"].splitlines()]
        outputs = [command(*line, "--store", store, "--format", "json").stdout for line in lines]
        again = [
            run for output in outputs for each in json.loads(output) for run in each["run_ids"]
        ]
        assert again == cell["run_ids"]


def test_the_newest_code_is_shown_and_the_older_counted(store, folder):
    def run_with(blur):
        Path("mine.py").write_text(PLUG_IN.format(blur))
        return bench.run(dataset=folder, method="mine.py:Mine", store=store, workers=1)

    old, new = run_with(0.5), run_with(0.1)
    assert run_ids(bench.report(store=store)) == run_ids(new)
    assert "3 trials ran on older code" in written(bench.report(store=store))
    both = bench.report(store=store, all_versions=True)
    assert both.select("outdated", "rank").rows() == [(True, None), (False, 1)]
    assert both["line"].n_unique() == 2
    run_with(0.5)  # the edit is undone
    assert run_ids(bench.report(store=store)) == run_ids(old)


def test_an_edited_simulator_is_another_table_and_edited_shared_code_is_noted(store):
    def run_with(method, snr_db, remark):
        Path("lab.py").write_text(SIMULATOR.format(snr_db))
        Path("mine.py").write_text(PLUG_IN.format(0) + OTHERS + remark)
        options = {"seeds": 1, "settings": SMALL, "store": store, "workers": 1}
        bench.run(dataset="lab.py:Lab", method=f"mine.py:{method}", **options)
        return written(bench.report(store=store))

    run_with("Mine", 40, "")
    table = run_with("Second", 40, "# edited")
    assert (table.count("accuracy (%)"), "different versions of" in table) == (1, True)
    assert run_with("Third", -10, "").count("accuracy (%)") == 2


def test_an_experiment_shows_only_its_own_cells_and_its_command_trains_them(store):
    options = {"method": "supervised", "counts": "10+0", "seeds": 1, "budget": 100, "store": store}
    bench.run(backbone="ssrcnn", settings=SMALL | {"hardware.precision": "float32"}, **options)
    for experiment in ("fig14", "table3"):
        with pytest.raises(bench.InputError, match="no such trials"):
            bench.report(experiment, settings=SMALL, **options)
    Path("mine.toml").write_text("first-seed = 100")
    cell = bench.report("mine.toml", backbone="ssrcnn", settings=SMALL, **options).row(
        0, named=True
    )
    done = command(*shlex.split(cell["command"])[1:], "--store", store, "--format", "json")
    assert json.loads(done.stdout)[0]["run_ids"] == cell["run_ids"]


def test_a_tuned_setting_matches_no_filter_until_the_winner_is_run_by_name(store):
    options = {"method": "blurred", "seeds": 1, "store": store}
    tuned = bench.sweep(trials=4, tuning_seeds=1, settings=SMALL, **options)
    winner = SMALL | json.loads(tuned["winner"][0])
    assert bench.report(settings="blurred.blur=0.5", **options)["study"].to_list() == [None]
    with pytest.raises(bench.InputError, match="no such trials"):
        bench.report(settings=winner, **options)
    bench.run(settings=winner, **options)
    assert run_ids(bench.report(settings=winner, **options)) == run_ids(tuned)


def test_a_store_of_format_1_opens_whole():
    with tarfile.open(Path(__file__).parent / "stores" / "format-1.tar.xz") as archive:
        archive.extractall("old", filter="data")
    cells = bench.report(store="old", out="out")
    assert cells["line"].to_list() == ["supervised", "proposal"]
    assert cells["per_seed"].explode().to_list() == pytest.approx([5, 11, 10, 15])
    assert json.loads(cells["changed"][0]) == SMALL
    assert Path("out/figures/1-learning.pdf").exists()
    assert bench.verify(cells["run_ids"][0][0], store="old").differences["code"]
    bench.run(method="nearest", settings=SMALL, budget=200, store="old")
    assert len(bench.report(store="old")) == 3


@pytest.fixture(scope="module")
def published(empty_store, tmp_path_factory):
    """A report in which devices and rows have hostile names."""
    root = tmp_path_factory.mktemp("hostile")
    store = shutil.copytree(empty_store, root / "store")
    write_folder(root / "lab", counts=[10] * len(NAMES))
    for device, name in zip(sorted((root / "lab").iterdir()), NAMES, strict=True):
        device.rename(device.with_name(name))
    rows = ", ".join(f"{{ name = '{n}', set.proposal.tau = 0.{k} }}" for k, n in enumerate(NAMES))
    experiment = root / "mine.toml"
    experiment.write_text(f'dataset = "lab"\nmethod = "proposal"\nbudget = 200\nrows = [{rows}]')
    options = {"store": store, "seeds": 1, "workers": 1}
    bench.run(experiment, counts="1+1,2+1,2+2", **options)
    bench.sweep(experiment, counts="1+1", trials=4, tuning_seeds=1, **options)
    out = root / "out"
    bench.report(experiment, store=store, out=out, per_device=True, against=NAMES[0])
    return out


def test_every_kind_of_file_is_written(published):
    names = {path.name for path in published.iterdir()}
    assert names > {
        "report.html",
        "tables.md",
        "tables.tex",
        "cells.csv",
        "cells.json",
        "trials.csv",
    }
    kinds = ["accuracy-labels", "accuracy-unlabeled", "accuracy-time", "confusion", "learning"]
    stems = [f"1-{kind}" for kind in kinds] + ["2-sweep-history", "2-sweep-map"]
    for suffix, start in {"pdf": b"%PDF", "svg": b"<?xml", "png": b"\x89PNG"}.items():
        for stem in stems:
            assert (published / "figures" / f"{stem}.{suffix}").read_bytes().startswith(start)
    assert len((published / "trials.csv").read_text().splitlines()) == 1 + 5 * 4


def test_names_stay_text_in_the_page_and_the_records(published):
    page = (published / "report.html").read_text()
    assert "<script" not in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    cells = [html.unescape(text) for text in re.findall(r"<td>(.*?)</td>", page)]
    assert all(cells.count(name) >= 6 for name in NAMES)  # as a row, and as a device
    for image in re.findall('base64,(.*?)"', page):
        tags = {
            each.tag.partition("}")[2]
            for each in ElementTree.fromstring(base64.b64decode(image)).iter()
        }
        assert "script" not in tags
    for name in ("cells.csv", "trials.csv"):
        with (published / name).open() as file:
            assert not any(text.startswith("=") for row in csv.reader(file) for text in row)
    assert {cell["row"] for cell in json.loads((published / "cells.json").read_text())} == {*NAMES}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_and_fits_the_page(published):
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text(
        preamble + (published / "tables.tex").read_text() + r"\end{document}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    assert "Overfull \\hbox" not in done.stdout


def test_a_second_report_replaces_the_first_but_no_file_of_the_users(mixed):
    options = {"store": mixed[0], "out": "out", "budget": "smoke"}
    bench.report(**options | {"budget": None, "labels": [1, 2]})
    Path("out/figures/mine.png").write_text("mine")
    assert Path("out/figures/1-accuracy-labels.pdf").exists()
    bench.report(**options)
    assert not Path("out/figures/1-accuracy-labels.pdf").exists()
    Path("out/tables.tex").write_text("edited")
    with pytest.raises(bench.InputError, match=r"tables\.tex: was edited"):
        bench.report(**options)
    assert (
        Path("out/tables.tex").read_text() + Path("out/figures/mine.png").read_text()
        == "editedmine"
    )


def test_the_order_of_training_does_not_show(store):
    for labels in ("10", "2,10"):
        bench.run(method="nearest", labels=labels, seeds=1, settings=SMALL, store=store)
    assert bench.report(store=store)["labels"].to_list() == [2, 10]
