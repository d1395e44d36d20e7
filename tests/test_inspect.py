import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import command, tone

from rffbench import bench


def cues(signals, devices, **columns):
    found = bench.inspect(bench.Captures(signals, devices, columns))
    return dict(found.shortcuts.select("cue", "predicts").rows()), found.warnings


@pytest.mark.parametrize("telling", ["received power", "carrier offset", "column day", None])
def test_only_the_cue_that_follows_the_device_is_marked(telling):
    rng, devices = np.random.default_rng(0), np.arange(90) % 3

    def drawn(cue):
        return devices if cue == telling else rng.integers(3, size=90)

    pairs = zip(drawn("received power"), drawn("carrier offset"), strict=True)
    signals = [2.0**gain * tone(rng, offset, 1024) for gain, offset in pairs]
    marked, warnings = cues(signals, devices, day=drawn("column day"))
    assert marked == {
        cue: cue == telling for cue in ("received power", "carrier offset", "column day")
    }
    assert any("--split-by day" in each for each in warnings) == (telling == "column day")


def test_it_counts_what_a_folder_holds_and_names_what_is_amiss(folder):
    shutil.copy(folder / "radio1/00.cf32", folder / "radio1/copy.cf32")
    (folder / "README").write_text("notes")
    (folder / "loud").mkdir()
    for number in range(2):
        samples = 200 * tone(np.random.default_rng(number), 4, 4096).view("f4") + 127.5
        samples.clip(0, 255).astype("u1").tofile(folder / "loud" / f"{number}.cu8")
    done = command("inspect", folder, "--format", "json")
    found = json.loads(done.stdout)
    assert [(d["device"], d["captures"], d["test"]) for d in found["devices"]] == [
        ("loud", 2, 1),
        ("radio0", 10, 2),
        ("radio1", 12, 2),
        ("radio2", 15, 3),
    ]
    assert (found["devices"][1]["shortest"], found["devices"][1]["longest"]) == (2048, 3248)
    warnings = "\n".join(found["warnings"])
    for text in (
        "clipped for loud.",
        "radio2 has 15 captures, and loud has 2",
        "copy.cf32",
        "README",
    ):
        assert text in warnings


def test_simulators_and_grids_are_inspected_and_plotted():
    found = bench.inspect("ofdm-phones", out="plots", where="device=phone1,phone2")
    assert found.devices["device"].to_list() == ["phone1", "phone2"]
    assert Path("plots/spectra.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("signals", "devices", "message"),
    [
        ([np.ones(99)], ["a"], r"signals\[0\]: should be a complex"),
        ([np.ones(99, complex)], [], "device: should be a column with 1"),
    ],
)
def test_bad_arrays_get_one_message(signals, devices, message):
    with pytest.raises(bench.InputError, match=message):
        bench.inspect(bench.Captures(signals, devices))
