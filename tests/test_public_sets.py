"""Each public reader, on generated files with the traps of the real ones."""

import json
import os
import pickle
import pkgutil
import struct
from itertools import product
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import all_windows, noise, planned, tone
from signals import bursts, pairs, pitch, quantised, refusals_in_little_memory, save

from rffbench import bench
from rffbench.bench.trials.run import run_trial
from rffbench.datasets.dataset import DataError
from rffbench.datasets.registry import DATASETS
from rffbench.datasets.split import SplitRule, deal

pytestmark = pytest.mark.usefixtures("in_process")


def opened(name, **settings):
    return pkgutil.resolve_name(DATASETS[name])(**settings).open()


def senders(dataset):
    """Of each capture, judged by its samples: see `tone`."""
    return [round((pitch(windows) - 0.0537) / 0.1) for windows in all_windows(dataset)]


def write_wideft(bursts_each=3, protocol="WiFi 2.4GHz"):
    rng = np.random.default_rng(0)
    folders = [f"{protocol}/Apple Inc/A1367_1", f"{protocol}/Apple Inc/A1524"]
    folders += ["Bluetooth/Apple Inc/A1524", "WiFi 5GHz/Apple Inc/A1524", f"{protocol}/Dell/XPS"]
    for device, folder in enumerate(folders):
        for number in range(bursts_each + device if device < 2 else 2):
            samples = 0.01 * noise(rng, 13_000)
            samples[5000:-5000] += 0.3 * tone(rng, device, 3000)
            save(f"WIDEFT/data/{folder}/{number}.sc16", quantised(samples, "<i2"))
    return "WIDEFT"


@pytest.mark.parametrize("protocol", ["WiFi 2.4GHz", "wifi_2_4", "802.11-2G", "WLAN"])
def test_wideft_takes_the_steady_part_of_apples_lower_wifi(protocol):
    path = write_wideft(protocol=protocol)
    save(f"WIDEFT/data/{protocol}/Apple Inc/A1524/short.sc16", np.zeros(20_100, "<i2"))
    dataset = opened("wideft", path=path)
    assert dataset.devices == ("Apple Inc/A1367_1", "Apple Inc/A1524")
    assert senders(dataset) == dataset.owners.tolist() == [0] * 3 + [1] * 4
    windows = np.array(all_windows(dataset))
    assert windows.shape == (7, 50, 1024)
    assert np.abs(windows).min() > 0.4  # no margin is in any
    assert dataset.notes[0] == "Bursts left out, being shorter than a window: 1."


def test_wideft_keeps_a_device_under_two_protocols_as_one_and_lists_what_it_found():
    dataset = opened("wideft", path=write_wideft(), protocol="all")
    assert (len(dataset.devices), len(set(dataset.columns["protocol"]))) == (2, 3)
    with pytest.raises(DataError, match=r"only Bluetooth/Apple Inc, WiFi 2\.4GHz/Apple Inc, "):
        opened("wideft", path="WIDEFT", manufacturer="sony")


def write_wisig(protocol=4):
    rng = np.random.default_rng(0)

    def cell(tx, rx, day):
        if (tx, rx, day) == (0, 0, 0):
            return []
        count = 0 if (tx, rx, day) == (1, 2, 3) else 2
        kinds = [[tone(rng, tx + 2 * eq, 256) for _ in range(count)] for eq in (0, 1)]
        return [pairs(np.array(kind, complex).reshape(count, 256)) for kind in kinds]

    content = {
        "tx_list": ["1-1", "1-10"],
        "rx_list": np.array(["1-1", "2-19", "8-8"]),
        "capture_date_list": [f"2021_03_{day:02}" for day in (1, 8, 15, 23)],
        "equalized_list": [0, np.int64(1)],
        "max_sig": None,
        "data": [[[cell(t, r, d) for d in range(4)] for r in range(3)] for t in range(2)],
    }
    Path("ManySig.pkl").write_bytes(pickle.dumps(content, protocol))
    return "ManySig.pkl"


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_wisig_skips_empty_cells_and_takes_each_packet_once(protocol):
    dataset = opened("wisig", path=write_wisig(protocol))
    assert senders(dataset) == dataset.owners.tolist() == [0] * 22 + [1] * 22
    assert (dataset.signal.shape, dataset.split_by) == ((256,), "day")
    assert dataset.columns["day"][0] == "2021_03_08"
    assert dataset.columns["receiver"][5:7].tolist() == ["1-1", "2-19"]
    equalized = opened("wisig", path=".", equalized=True, random_split=True)
    assert (senders(equalized), equalized.split_by) == ([2] * 22 + [3] * 22, None)


class Reduced:
    def __init__(self, *recipe):
        self.recipe = recipe

    def __reduce__(self):
        return self.recipe


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="caps memory as Linux does")
def test_a_pickle_that_would_run_code_or_fill_memory_is_refused():
    terabyte = struct.pack("<Q", 2**40)
    pickles = {
        pickle.dumps({"data": Reduced(os.mkdir, ("sprung",))}): "could run code",
        pickle.dumps(np.array([None])): "not numbers or text",
        pickle.dumps(Reduced(np.ndarray, ((2**40,), "u1"))): "not a WiSig subset",
        b"\x80\x04\x8e" + terabyte + b".": "expected 1099511627776 bytes",
        b"\x80\x04\x95" + terabyte + b"N.": "claims a size",
        b"\x80\x04Nr\xff\xff\xff\x7f.": "claims a size",
    }
    for number, content in enumerate(pickles):
        Path(f"{number}.pkl").write_bytes(content)
    sources = [(DATASETS["wisig"], f"{number}.pkl") for number in range(len(pickles))]
    for message, cause in zip(refusals_in_little_memory(sources), pickles.values(), strict=True):
        assert cause in message
    assert not Path("sprung").exists()


def write_oracle():
    rng = np.random.default_rng(0)
    for device, distance, run in product(range(2), (2, 8), (1, 2)):
        name = f"KRI/{distance}ft/WiFi_air_X310_3123D7{device}_{distance}ft_run{run}"
        save(f"{name}.sigmf-data", tone(rng, device, 12_000).astype("c16" if run == 1 else "c8"))
        metadata = {
            "global": {"core:datatype": "cf32", "core:sample_rate": 5e6},
            "annotations": [{"core:sample_start": 0, "core:sample_count": 12_000}],
        }
        wrapped = {"_metadata": metadata, "data_file": "/elsewhere"} if device else metadata
        Path(f"{name}.sigmf-meta").write_text(json.dumps(wrapped))
    return "KRI"


def test_oracle_takes_the_sample_type_from_the_size():
    dataset = opened("oracle", path=write_oracle(), stretches=3)
    assert senders(dataset) == dataset.owners.tolist() == ([0] * 6 + [1] * 6) * 2
    assert (dataset.split_by, dataset.signal.sample_rate) == ("run", 5e6)
    assert "".join(dataset.columns["run"]) == "111222" * 4
    assert dataset.columns["distance"].tolist() == ["2ft"] * 12 + ["8ft"] * 12
    os.truncate("KRI/2ft/WiFi_air_X310_3123D70_2ft_run1.sigmf-data", 160_000)
    with pytest.raises(DataError, match=r"run1\.sigmf-data: truncated"):
        opened("oracle", path="KRI")


def test_lora_has_halves_and_counts_from_one():
    rng = np.random.default_rng(0)
    iq = np.array([tone(rng, device, 8192) for device in (0, 0, 1, 1)])
    with h5py.File("train.h5", "w") as file:
        file.update(data=np.hstack([iq.real, iq.imag]), label=[[1.0, 1, 2, 2]], CFO=np.ones((1, 4)))
    dataset = opened("lora", path=".")
    assert (dataset.devices, senders(dataset)) == (("1", "2"), [0, 0, 1, 1])
    np.testing.assert_allclose(
        np.angle(all_windows(dataset)).reshape(4, -1), np.angle(iq), atol=1e-5
    )
    Path("test.h5").touch()
    with pytest.raises(DataError, match=r"several subsets; .* test\.h5, train\.h5"):
        opened("lora", path=".")


@pytest.mark.parametrize(("length", "axes"), [(4800, (0, 1, 2)), (6000, (0, 2, 1))])
def test_adsb_keeps_its_test_side(length, axes):
    rng = np.random.default_rng(0)
    for classes, (side, each) in product((2, 3), [("train", 10), ("test", 3)]):
        labels = np.arange(classes * each) % classes
        iq = np.array([tone(rng, label, length) for label in labels])
        np.save(f"X_{side}_{classes}Class.npy", pairs(iq).transpose(axes))
        np.save(f"Y_{side}_{classes}Class.npy", labels.astype(float))
    dataset = opened("ads-b", path=".")
    assert senders(dataset) == dataset.owners.tolist() == [0, 1, 2] * 13
    sides = deal(dataset, SplitRule(dataset.split_by, dataset.test_on), seed=0)
    assert sorted(np.concatenate(sides.test)) == list(range(30, 39))
    assert all(map(len, sides.validation))
    assert any("address" in note for note in dataset.notes) == (length == 6000)
    assert opened("ads-b", path=".", classes=2).devices == ("0", "1")


@pytest.mark.parametrize("name", ["wideft", "wisig", "oracle", "lora", "ads-b"])
@pytest.mark.parametrize("path", [None, "missing", "other"])
def test_a_missing_set_says_where_to_download_it(name, path):
    save("other/notes.txt", bursts(np.random.default_rng(0), []))
    with pytest.raises(DataError, match="https://"):
        opened(name, path=path)


@pytest.mark.parametrize(
    ("name", "write", "splits"),
    [
        ("wisig-days", write_wisig, ["by day", "captures"]),
        ("wisig-receivers", write_wisig, ["by receiver", "captures"]),
        ("oracle-runs", write_oracle, ["by run", "captures"]),
    ],
)
def test_an_experiment_sets_its_split_beside_a_random_one(name, write, splits):
    entries = planned(experiment=name, labels=2, method="augmented", set={"dataset.path": write()})
    for entry, split in zip(entries, splits, strict=True):
        assert entry.facts["split"].startswith(split)
        assert run_trial(entry.trials[0]).outcome == "finished"


def test_table4_runs_on_a_tree_like_wideft(store):
    settings = {"dataset.path": write_wideft(bursts_each=95), "backbone.width": 4}
    cells = bench.run("table4", settings=settings, budget=200, seeds=1, workers=1, store=store)
    assert cells["failed"].to_list() == [0] * 12
    best = cells.filter(method="proposal").sort("labels")
    assert best["published_accuracy"].to_list() == [86.05, 91.73, 93.82]
