import json
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from helpers import BRISK, command, noise, planned, tone, toy_context, toy_data
from safetensors.numpy import load as load_arrays
from safetensors.numpy import save as save_arrays
from scipy.signal import resample_poly

from rffbench import bench
from rffbench.backbones.registry import BACKBONES
from rffbench.bench.models import model as saved
from rffbench.bench.models.encoding import Encoded, decode, encode
from rffbench.bench.models.export import to_onnx
from rffbench.bench.models.folds import folds
from rffbench.bench.models.stress import noisier
from rffbench.bench.store.database import connect
from rffbench.bench.store.folder import Folder
from rffbench.bench.trials.data import open_dataset, split_for, training_data
from rffbench.bench.trials.fitting import fit_method
from rffbench.bench.trials.spec import Hardware
from rffbench.bench.trials.strangers import Gate, examine, threshold
from rffbench.datasets.preprocessing import Preprocessing
from rffbench.datasets.split import SplitRule
from rffbench.datasets.windows import unit_power
from rffbench.methods.registry import METHODS
from rffbench.methods.supervised import Supervised
from rffbench.reports.expectation import expectation

TUTORIAL = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text()
QUICKLY = {"method": "supervised", "budget": 2000, "workers": 1}
RATE = {"dataset.sample_rate": 1e6, "dataset.window": 256}


def burst(rng, device):
    samples = 0.1 * noise(rng, 12_000)
    samples[5000:7000] = tone(rng, device, 2000)
    return samples


def captures(counts=(3, 3, 2)):
    rng, owners = np.random.default_rng(0), np.arange(len(counts)).repeat(counts)
    return bench.Captures([burst(rng, n) for n in owners], [f"radio{n}" for n in owners])


@pytest.fixture(scope="module")
def fitted(empty_store, tmp_path_factory):
    root = tmp_path_factory.mktemp("fitted")
    store = shutil.copytree(empty_store, root / "store")
    expected = bench.fit(captures(), root / "model", settings=BRISK | RATE, store=store, **QUICKLY)
    return root / "model", expected, store


def test_the_tutorial_runs_as_written(store, monkeypatch, capsys):
    monkeypatch.setenv("BENCH_STORE", str(store))
    shorter = {
        "run": ["--budget", "smoke", "--seeds", 1, "--method", "supervised"],
        "fit": ["--budget", 3000],
    }
    for language, text in re.findall(r"```(python|sh)\n(.*?)```", TUTORIAL, re.DOTALL):
        if language == "python":
            exec(text, names := {})
        else:
            _, verb, *arguments = shlex.split(text)
            done = command(verb, *arguments, *shorter.get(verb, []))
            assert done.returncode == 0, done.stderr
    assert re.findall(r"cf32 +(\S+) +\S+ +(\S+)", done.stdout)[1][1] == "(unknown)"
    assert names["answers"]["device"].to_list() == ["garage", None, "door"]
    assert names["answers"]["start"].to_list() == pytest.approx([0.04, 0.14, 0.24], abs=1e-3)
    assert Path("plots/constellations.png").exists()
    assert (
        json.loads(Path("model/model.json").read_text())["preprocessing"]["center_frequency"]
        == 433.92e6
    )


def test_few_captures_are_each_held_out_once_and_the_model_is_logged(fitted):
    folder, expected, store = fitted
    first = expected.row(0, named=True)
    assert (first["right"], first["captures"], first["folds"], len(expected)) == (8, 8, 3, 3)
    assert first["low"] == pytest.approx(100 * 0.025 ** (1 / 8))  # Clopper and Pearson's
    assert first["accepted"] == 100 > expected["accepted"][1]
    client, experiment = connect(Folder(store))
    (run,) = client.search_runs([experiment])
    assert run.data.metrics["expected_accuracy"] == 100
    copy = Path(client.download_artifacts(run.info.run_id, "model"))
    assert (copy / "weights.safetensors").read_bytes() == (
        folder / "weights.safetensors"
    ).read_bytes()


@pytest.mark.parametrize("counts", [(2, 2), (2, 9), (4, 3), (5, 30), (400, 900)])
def test_no_fold_trains_on_what_it_holds_out(counts):
    (entry,) = planned(set={"dataset.size": 1000}, method="supervised")
    owners = np.arange(2).repeat(counts)
    dataset = type(whole := open_dataset(entry.cell))(
        **vars(whole) | {"devices": "ab", "owners": owners}
    )
    splits = folds(dataset, SplitRule(), seed=0)
    held = np.concatenate([split.test for split in splits])
    assert (
        len(set(held))
        == len(held)
        >= (sum(counts) if min(counts) < 5 else min(200, sum(counts) // 2))
    )
    for split in splits:
        assert sorted([*split.labeled, *split.test]) == list(range(sum(counts)))
        assert set(owners[split.labeled]) == {0, 1}


def test_it_names_its_devices_rejects_a_stranger_and_gives_noise_none(fitted):
    rng = np.random.default_rng(5)
    answers = bench.identify(fitted[0], [burst(rng, 1), burst(rng, 6), noise(rng, 50_000)])
    assert answers["nearest"][0] == "radio1"
    assert answers["strangeness"][1] > 3 * answers["strangeness"][0]
    assert answers["device"].to_list()[1:] == [None, None]
    assert answers.select("start", "duration").row(0) == pytest.approx((0.005, 0.002), abs=2e-4)
    assert (answers["windows"][2], answers["nearest"][2]) == (0, None)
    assert bench.identify(fitted[0], burst(rng, 6), reject=False)["device"][0]


def test_another_rate_is_converted_or_refused_and_a_bad_file_stops_no_other(fitted):
    Path("new").mkdir()
    samples = burst(np.random.default_rng(5), 2)
    resample_poly(samples, 2, 1).astype(np.complex64).tofile("new/c_433M_2000k.cf32")
    samples[::4].tofile("new/b_433M_250k.cf32")
    Path("new/a.npy").write_bytes(b"not an array")
    done = command("identify", fitted[0], "new", "missing.cu8", "--format", "json")
    (answer,) = json.loads(done.stdout)
    assert (answer["nearest"], answer["start"]) == ("radio2", pytest.approx(0.005, abs=2e-4))
    assert done.returncode == 2
    assert [line.split(":")[1].strip() for line in done.stderr.splitlines()] == [
        "new/a.npy",
        "new/b_433M_250k.cf32",
        "missing.cu8",
    ]


def test_no_model_or_other_file_is_overwritten_unasked_or_left_half_written(fitted, monkeypatch):
    folder = Path(shutil.copytree(fitted[0], "model"))
    with pytest.raises(bench.InputError, match="--force replaces it"):
        bench.fit(captures(), folder)
    with pytest.raises(bench.InputError, match="holds other files"):
        bench.fit(captures(), ".", force=True)
    before = (folder / "model.json").read_bytes()

    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", full)
        with pytest.raises(bench.InputError, match="No space left"):
            saved.save(folder, {}, encode(()), overwrite=True)
    assert (folder / "model.json").read_bytes() == before
    saved.save(folder, {}, encode(()), overwrite=True)
    assert (folder / "model.json").read_bytes() != before
    assert [path.name for path in Path().iterdir()] == ["model"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "has format 2"),
        ('"devices"', '"device"', "is damaged"),
        ('"width": 8', '"width": 9', "is damaged"),
        ('"blocks": 2', '"blocks": 1000000000', "is over 6"),
        ("rffbench.bench.trials.strangers:Gate", "rffbench.methods.py:Gate", "needs the plug-in"),
        ("rffbench.bench.trials.strangers:Gate", "evil.py:Gate", "needs the plug-in class Gate"),
        ("rffbench.bench.trials.strangers:Gate", "rffbench.methods.method:ABC", "is no part of"),
    ],
)
def test_an_edited_model_is_refused_and_runs_no_code(fitted, old, new, message):
    description = Path(shutil.copytree(fitted[0], "model"), "model.json")
    description.write_text(description.read_text().replace(old, new))
    for name in ("evil.py", "rffbench.methods.py"):
        Path(name).write_text("open('ran', 'w')")
    with pytest.raises(bench.InputError, match=f"^model: .*{message}"):
        bench.identify("model", np.ones(999, complex))
    assert not Path("ran").exists()


def test_a_classifier_that_cannot_be_saved_says_so(store, with_probes):
    with pytest.raises(bench.InputError, match="--method nearest: its classifier cannot be saved"):
        bench.fit(captures(), "model", method="nearest", store=store, workers=1)
    assert not Path("model").exists()


def test_onnx_gives_the_same_answers_from_raw_windows(fitted):
    session = onnxruntime.InferenceSession(bench.export(fitted[0], "model.onnx"))
    names = json.loads(session.get_modelmeta().custom_metadata_map["devices"])
    for device in (0, 2, 6):
        samples = 37 * tone(np.random.default_rng(9), device, 5 * 256)
        answer = bench.identify(fitted[0], samples).row(0, named=True)
        probabilities, strangeness = session.run(
            None, {"iq": samples.view("f4").reshape(5, 256, 2)}
        )
        best = probabilities.mean(axis=0).argmax()
        assert names[best] == answer["nearest"]
        assert probabilities[:, best].mean() == pytest.approx(answer["confidence"], abs=1e-4)
        assert np.median(strangeness[:, best]) == pytest.approx(answer["strangeness"], rel=0.02)
    with pytest.raises(bench.InputError, match="exists already"):
        bench.export(fitted[0], "model.onnx")


@pytest.mark.parametrize("backbone", sorted(set(BACKBONES) - {"resnet1d", "resnet18"}))
def test_each_backbone_saves_and_exports_with_its_rotations(backbone):
    (entry,) = planned(method="supervised", backbone=backbone, set={"backbone.width": 8})
    design = entry.cell.backbone.build()
    data = toy_data(shape=(6, 16) if "grid" in design.kinds else (64,))
    trained = Supervised(tta=True).fit(data, toy_context(backbone=design)).classifier
    classifier, windows = decode(encode(trained), []), unit_power(data.unlabeled)
    np.testing.assert_array_equal(classifier(windows), trained(windows))
    gate = Gate.fit(classifier, data.labeled, data.targets)
    how = Preprocessing(shape=data.signal.shape)
    model = saved.Model(
        devices="abc", preprocessing=how, classifier=classifier, gate=gate, threshold=1
    )
    iq = np.stack([windows.real, windows.imag], axis=-1)
    probabilities, _ = onnxruntime.InferenceSession(to_onnx(model)).run(None, {"iq": iq})
    np.testing.assert_allclose(probabilities, examine(classifier, windows)[0], atol=1e-4)


@pytest.mark.parametrize("count", [19, 40, 200])
def test_the_threshold_wrongly_rejects_one_in_twenty(count):
    draws = np.random.default_rng(0).random((2000, count))
    assert np.mean([1 - threshold(known) for known in draws]) == pytest.approx(0.05, abs=0.004)


@pytest.mark.parametrize("snr_db", [10, 25])
def test_ten_db_more_noise_is_ten_db(snr_db):
    rng, carrier = np.random.default_rng(0), np.exp(0.7j * np.arange(1024))
    windows = unit_power(carrier + noise(rng, 50, 1024) * np.sqrt(10 ** (-snr_db / 10) / 2))
    how = Preprocessing(shape=(1024,))
    noisy, measured, heard = noisier(windows, how, rng)
    assert heard == (snr_db > 15)
    share = np.mean(np.abs(noisy @ carrier.conj() / 1024) ** 2)
    assert measured == pytest.approx(snr_db, abs=1.5)
    assert 10 * np.log10(share / (1 - share)) == pytest.approx(snr_db - 10, abs=1.2)
    assert noisier(unit_power(noise(rng, 50, 1024)), how, rng).snr_db is None
    channel = replace(how, sample_rate=2, bandwidth=1)
    filtered = unit_power(np.fft.ifft(np.fft.fft(windows) * (np.abs(np.fft.fftfreq(1024)) < 0.25)))
    assert noisier(filtered, channel, rng).snr_db == pytest.approx(snr_db + 3, abs=1.5)


def test_the_expected_accuracy_favours_no_device():
    counts = {
        "condition": "",
        "captures": [40.0, 2.0],
        "right": [38.0, 0.0],
        "accepted": [36.0, 0.0],
    }
    training = dict.fromkeys(("method", "folds", "split_by", "calibration", "notes"))
    found = expectation({"devices": ["a", "b"], "training": training, "expected": [counts]})
    assert found.select("accuracy", "accepted").row(0) == pytest.approx((47.5, 45))
    assert found["low"][0] < 20


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize(
    "data",
    [{"set": {"dataset.length": 256}}, {"dataset": "ofdm-phones", "where": "device=phone1,phone4"}],
)
def test_every_methods_classifier_saves_and_places_windows(name, data):
    (entry,) = planned(method=name, counts="2+2", **data)
    if (name, entry.signal.kind) == ("errornet", "grid"):
        pytest.skip(entry.facts["skipped"])
    dataset, (trial,) = open_dataset(entry.cell), entry.trials
    training, _ = training_data(dataset, split_for(dataset, trial), seed=0)
    cell = replace(entry.cell, hardware=Hardware())
    trained = fit_method(replace(trial, cell=cell), training, "cpu", lambda _: None)[0].classifier
    structure, arrays = encode(trained)
    stored = Encoded(json.loads(json.dumps(structure)), load_arrays(save_arrays(arrays)))
    windows = training.unlabeled[:8]
    for ours, theirs in zip(
        examine(decode(stored, []), windows), examine(trained, windows), strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)
