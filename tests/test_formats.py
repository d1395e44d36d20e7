"""Each format, as its own library or its specification writes it."""

import json
import os
import struct
import tarfile
import wave
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import sigmf
import soundfile
from helpers import all_windows, from_arrays, noise, open_files
from signals import bursts, pairs, pitch, quantised, refusals_in_little_memory, samples_in, save

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.formats.names import stated_in
from rffbench.datasets.registry import FILES

RATE = 250_000


def write_sigmf(path, samples, datatype="cf32_le", code="<f4", annotations=(), **options):
    save(data := f"{path}.sigmf-data", quantised(samples, code))
    about = {"core:datatype": datatype, "core:sample_rate": RATE}
    recording = sigmf.SigMFFile(data_file=data, global_info=about)
    recording.add_capture(0, {"core:frequency": 433.92e6})
    for start, length, label in annotations:
        recording.add_annotation(start, length, {"core:label": label} if label else {})
    recording.tofile(path, **options)
    if options.get("toarchive"):
        Path(data).unlink()


def write_wav(path, samples):
    with wave.open(f"{path}.wav", "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(quantised(samples, "<i2").tobytes())


def write_hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def write_matlab73(path, iq, device=None):
    """Axes reversed, complex numbers as two fields, and texts as references to UTF-16."""
    with h5py.File(path, "w", userblock_size=512) as file:
        file["iq"] = np.rec.fromarrays([iq.real.T, iq.imag.T], names="real,imag")
        file["iq"].attrs["MATLAB_class"] = np.bytes_("single")
        cells = []
        for number, name in enumerate(device or ()):
            text = file.create_dataset(f"#refs#/{number}", data=np.uint16([[ord(c)] for c in name]))
            text.attrs["MATLAB_class"] = np.bytes_("char")
            cells.append(text.ref)
        if cells:
            file["device"] = np.array([cells], h5py.ref_dtype)
            file["device"].attrs["MATLAB_class"] = np.bytes_("cell")
    with Path(path).open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def raw(extension, code):
    return lambda path, samples: save(f"{path}.{extension}", quantised(samples, code))


WRITERS = {
    "cu8": (raw("cu8", "u1"), 8),
    "cs8": (raw("cs8", "i1"), 8),
    "sc16": (raw("SC16", "<i2"), 16),
    "cs16": (raw("cs16", "<i2"), 16),
    "cf32": (raw("cf32", "<f4"), 24),
    "fc32": (raw("fc32", "<f4"), 24),
    "cfile": (raw("cfile", "<f4"), 24),
    "cf64": (raw("cf64", "<f8"), 24),
    "bin": (raw("bin", "<i2"), 16),
    "gqrx": (lambda path, x: save(f"{path}_433920000_250000_fc.raw", x), 24),
    "wav": (write_wav, 16),
    "wav24": (lambda path, x: soundfile.write(f"{path}.wav", pairs(x), RATE, "PCM_24"), 22),
    "wav-float": (lambda path, x: soundfile.write(f"{path}.wav", pairs(x), RATE, "FLOAT"), 24),
    "npy": (np.save, 24),
    "npy-pairs": (lambda path, x: np.save(path, quantised(x, ">i2")), 16),
    "npy-planes": (lambda path, x: np.save(path, pairs(x).T), 24),
    "npz": (lambda path, x: np.savez_compressed(path, iq=x), 24),
    "h5": (lambda path, x: write_hdf5(f"{path}.h5", iq=x), 24),
    "mat": (lambda path, x: scipy.io.savemat(f"{path}.mat", {"rx": x, "fs": 1.0}), 24),
    "mat73": (lambda path, x: write_matlab73(f"{path}.mat", x[:, None]), 24),
    "sigmf": (write_sigmf, 24),
    "sigmf-archive": (lambda path, x: write_sigmf(path, x, toarchive=True), 24),
    "sigmf-gz": (lambda path, x: write_sigmf(path, x, toarchive=True, compression="gz"), 24),
    "sigmf-zip": (lambda path, x: write_sigmf(path, x, toarchive=True, compression="zip"), 24),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_windows(name):
    write, bits = WRITERS[name]
    rng, devices = np.random.default_rng(0), ["a", "a", "b", "b"]
    signals = [bursts(rng, [2048, 12_000], cycles_a_sample=0.1 * n + 0.03) for n in range(4)]
    for number, (device, samples) in enumerate(zip(devices, signals, strict=True)):
        Path("data", device).mkdir(parents=True, exist_ok=True)
        write(f"data/{device}/take{number}", samples)
    dataset, expected = open_files("data", dtype="cs16"), from_arrays(signals, devices)
    assert (dataset.window_counts.tolist(), dataset.notes) == ([4] * 4, ())
    np.testing.assert_allclose(all_windows(dataset), all_windows(expected), atol=2.0 ** (3 - bits))
    says_rate = name.startswith(("wav", "sigmf", "gqrx"))
    assert dataset.signal.sample_rate == (RATE if says_rate else None)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.cu8", bytes([255, 0, 128, 127]), [127.5 - 127.5j, 0.5 - 0.5j]),
        ("a.cs8", bytes([1, 255, 128, 127]), [1 - 1j, -128 + 127j]),
        ("a.SC16", bytes([0, 1, 0, 254]), [1 - 2j]),
        ("a.cf32", bytes([0, 0, 128, 63, 0, 0, 0, 192]), [128 - 256j]),
    ],
)
def test_raw_bytes(name, content, expected):
    Path(name).write_bytes(content * 32)
    assert (128 * samples_in(name)).tolist() == expected * 32


@pytest.mark.parametrize("kind", "cr")
@pytest.mark.parametrize("number", ["f64", "f32", "i32", "i16", "u32", "u16", "i8", "u8"])
@pytest.mark.parametrize("order", ["le", "be"])
def test_every_sigmf_datatype(kind, number, order):
    samples, bits = 0.2 * noise(np.random.default_rng(0), 64), int(number[1:])
    code = f"{'<' if order == 'le' else '>'}{number[0]}{bits // 8}"
    write_sigmf("x", samples, f"{kind}{number}" + (f"_{order}" if bits > 8 else ""), code)
    expected = samples if kind == "c" else pairs(samples).ravel()
    np.testing.assert_allclose(
        samples_in("x.sigmf-meta"), expected, atol=2.0 ** (1 - min(bits, 22))
    )


def test_a_sample_type_is_never_guessed():
    save("data/a/x.dat", noise(np.random.default_rng(0), 2048))
    with pytest.raises(DataError, match=r"x\.dat: does not say .* --set dataset\.dtype="):
        open_files("data")
    with pytest.raises(DataError, match="'float' is no sample type"):
        open_files("data", dtype="float")


@pytest.mark.parametrize(
    ("name", "stated"),
    [
        ("g001_433.92M_250k.cu8", (250e3, 433.92e6)),
        ("gfile_868MHz_1Msps.cs16", (1e6, 868e6)),
        ("gqrx_20230806_151838_428000000_200000_fc.raw", (200e3, 428e6)),
        ("SDRSharp_20230806_151838Z_433920000Hz_IQ.wav", (None, 433.92e6)),
        ("first_10k_of_run2M.cf32", (None, None)),
        ("433MHz_to_868MHz.cf32", (None, None)),
    ],
)
def test_what_a_name_states(name, stated):
    assert stated_in(name) == stated


@pytest.mark.parametrize("name", ["x.sigmf-meta", "x.sigmf-data", "x.sigmf", "."])
def test_sigmf_annotations_are_captures_and_labels(name):
    rng, labels = np.random.default_rng(0), ["a", "b", "a", None, "b"]
    pitches = {"a": 0.125, "b": -0.25, None: 0.375}
    samples = np.concatenate([bursts(rng, [1000], 2100, 4000, pitches[each]) for each in labels])
    annotations = [(4000 * n + 1000, 2100, label) for n, label in enumerate(labels)]
    write_sigmf("x", samples, annotations=annotations, toarchive=name == "x.sigmf")
    dataset = open_files(name)
    assert (dataset.devices, dataset.owners.tolist()) == (("a", "b"), [0, 1, 0, 1, -1])
    assert list(map(pitch, all_windows(dataset))) == [0.125, -0.25, 0.125, -0.25, 0.375]
    assert dataset.preprocessing.center_frequency == 433.92e6


def test_overlapping_annotations_cannot_be_on_two_sides():
    spans = [(0, 2000, "a"), (1000, 2048, "a"), (4000, 2000, "a"), (5000, 2000, "b")]
    spans += [
        (8000, 1024, "b"),
        (10_000, 1024, "b"),
        (12_000, 1024, "a"),
        (0, 14_000, None),
        (13_500, 1, "c"),
    ]
    write_sigmf("x", noise(np.random.default_rng(0), 14_000), annotations=spans)
    dataset = open_files("x.sigmf-meta")
    assert dataset.inventory.captures.samples.tolist() == [3048, 1024, 1024, 1024]
    assert "overlap one of another device are left out" in dataset.notes[0]


def test_an_archive_may_hold_several_recordings():
    with tarfile.open("all.sigmf", "w") as archive:
        for number, device in enumerate("abab"):
            samples = bursts(np.random.default_rng(number), [2000])
            write_sigmf(f"r{number}/r{number}", samples, annotations=[(0, 20_000, device)])
            archive.add(f"r{number}")
    assert open_files("all.sigmf").owners.tolist() == [0, 1, 0, 1]


def test_sigmf_may_describe_a_file_with_a_header():
    samples = 0.2 * noise(np.random.default_rng(0), 100)
    Path("x.dat").write_bytes(bytes(12) + samples.tobytes() + bytes(5))
    about = {"core:datatype": "cf32_le", "core:dataset": "x.dat", "core:trailing_bytes": 5}
    captures = [{"core:sample_start": 0, "core:header_bytes": 12}]
    Path("x.sigmf-meta").write_text(json.dumps({"global": about, "captures": captures}))
    np.testing.assert_array_equal(samples_in("x.sigmf-meta"), samples)


@pytest.mark.parametrize(
    ("labels", "devices"),
    [(["burst", "burst"], ("one", "two")), (["one", "two"], ("one", "two")), (["a", "b"], None)],
)
def test_folders_and_labels_that_disagree_are_a_question(labels, devices):
    for seed, (folder, label) in enumerate(zip(["one", "two"], labels, strict=True)):
        samples = bursts(np.random.default_rng(seed), [2000, 12_000])
        write_sigmf(
            f"data/{folder}/x", samples, annotations=[(0, 9000, label), (9000, 9000, label)]
        )
    if devices:
        assert open_files("data").devices == devices
        return
    with pytest.raises(DataError, match="labelled 'a', and lies in the folder 'one'"):
        open_files("data")
    assert open_files("data", labels_from="files").devices == ("a", "b")
    assert open_files("data", labels_from="folders").devices == ("one", "two")


@pytest.mark.parametrize("shape", [(4, 200), (4, 6, 8)])
def test_our_layout_reads_alike_from_npz_hdf5_and_matlab(shape):
    iq, device = noise(np.random.default_rng(0), *shape), ["a", "a", "bé", "bé"]
    np.savez("x.npz", iq=iq, device=device)
    write_hdf5("x.h5", iq=iq, device=device)
    scipy.io.savemat("chars.mat", {"iq": iq, "device": device})
    scipy.io.savemat("cells.mat", {"iq": iq, "device": np.array(device, object)})
    write_matlab73("new.mat", iq, device)
    for name in ("x.npz", "x.h5", "chars.mat", "cells.mat", "new.mat"):
        dataset = open_files(name)
        assert dataset.devices == ("a", "bé")
        windows = np.concatenate(all_windows(dataset))
        np.testing.assert_allclose(np.angle(windows), np.angle(iq), atol=1e-5)


@pytest.mark.parametrize("name", ["npy", "npz", "h5", "mat", "mat73", "wav", "sigmf-archive"])
def test_a_damaged_file_is_read_or_named_but_never_crashes(name):
    rng = np.random.default_rng(0)
    WRITERS[name][0]("x", 0.2 * noise(rng, 64))
    (file,) = Path().iterdir()
    whole, messages = file.read_bytes(), []
    for size in rng.integers(len(whole), size=25):
        file.write_bytes(whole[:size])
        try:
            samples_in(file)
        except DataError as error:
            messages.append(str(error))
    assert messages
    assert all(text.startswith(file.name) and "\n" not in text for text in messages)


def test_mono_sound_is_refused():
    soundfile.write("x.wav", np.zeros(100), RATE)
    with pytest.raises(DataError, match="I and Q need 2 channels, and it has 1"):
        samples_in("x.wav")


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="caps memory as Linux does")
def test_pickles_and_headers_that_claim_a_terabyte_are_refused_in_little_memory():
    header = {"descr": "<c8", "fortran_order": False, "shape": (2**27, 1024)}
    names = ["big.npy", "big.npz", "big.h5", "big.mat", "big.sigmf-meta", "big.cu8"]
    names += ["trap.npy", "trap.npz"]
    paths = {name: Path(name.replace(".", "-"), "a", name) for name in names}
    for path in paths.values():
        path.parent.mkdir(parents=True)
    with paths["big.npy"].open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
    with zipfile.ZipFile(paths["big.npz"], "w") as archive:
        archive.write(paths["big.npy"], "iq.npy")
    with h5py.File(paths["big.h5"], "w") as file:
        file.create_dataset("iq", header["shape"], np.complex64, chunks=(1, 1024))
    scipy.io.savemat(paths["big.mat"], {"iq": np.ones((3, 77), complex)})
    small, large = struct.pack("=2i", 3, 77), struct.pack("=2i", *header["shape"])
    paths["big.mat"].write_bytes(paths["big.mat"].read_bytes().replace(small, large))
    save(paths["big.sigmf-meta"].with_suffix(".sigmf-data"), np.ones(64, np.complex64))
    claim = {"core:sample_start": 0, "core:sample_count": 2**37}
    metadata = {"global": {"core:datatype": "cf32_le"}, "annotations": [claim]}
    paths["big.sigmf-meta"].write_text(json.dumps(metadata))
    with paths["big.cu8"].open("wb") as file:
        file.truncate(2**40)
    np.save(paths["trap.npy"], np.array([Trap()]))
    np.savez(paths["trap.npz"], iq=np.array([Trap()]))

    messages = refusals_in_little_memory([(FILES, path.parts[0]) for path in paths.values()])
    assert [message.partition(": ")[0] for message in messages] == list(map(str, paths.values()))
    assert not Path("sprung").exists()
