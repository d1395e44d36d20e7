import os
import shutil

import numpy as np
import pytest
from helpers import all_windows, noise, open_files, tone, write_folder

from rffbench.datasets.dataset import DataError


def test_unequal_captures_give_unequal_numbers_of_windows(folder):
    dataset = open_files(folder)
    assert dataset.devices == ("radio0", "radio1", "radio2")
    assert np.bincount(dataset.owners).tolist() == [10, 12, 15]
    assert [windows.shape for windows in all_windows(dataset)[:3]] == [(2, 1024)] * 2 + [(3, 1024)]


def test_a_folder_as_users_keep_it_reads_like_a_clean_one(folder, tmp_path):
    clean = open_files(folder)
    (folder / "README.txt").write_text("notes")
    (folder / "radio0" / "._00.cf32").write_bytes(b"apple")
    (folder / "plots").mkdir()
    (folder / "radio1" / "loop").symlink_to(folder)
    shutil.copy(folder / "radio0" / "09.cf32", folder / "radio0" / "09_copy.cf32")
    (folder / "radio2").rename(tmp_path / "elsewhere")
    (folder / "radio2").symlink_to(tmp_path / "elsewhere")
    untidy = open_files(folder)
    assert untidy.digest == clean.digest
    assert [note.rpartition(": ")[2] for note in untidy.notes] == ["2.", "plots.", "1."]


def test_the_digest_follows_samples_and_labels(folder):
    digests = [open_files(folder).digest]
    tone(np.random.default_rng(9), 0, 2048).tofile(folder / "radio0" / "00.cf32")
    digests.append(open_files(folder).digest)
    (folder / "radio0" / "09.cf32").rename(folder / "radio1" / "0.cf32")
    assert len({*digests, open_files(folder).digest}) == 3


def test_the_unlabeled_folder_is_no_device(folder):
    (folder / "radio2").rename(folder / "unlabeled")
    dataset = open_files(folder)
    assert dataset.devices == ("radio0", "radio1")
    assert np.sum(dataset.owners == -1) == 15


@pytest.mark.parametrize(
    "device",
    [
        ["a", "a", "b", "b", ""],
        [b"a", b"a", b"b", b"b", b""],
        [1, 1, 2, 2, -1],
        [1, 1, 2, 2, np.nan],
    ],
)
def test_npz_groups_rows_by_device_and_capture(device):
    iq = noise(np.random.default_rng(0), 5, 200)
    np.savez("x.npz", iq=iq, device=device, capture=[7, 7, 7, 8, 9], sample_rate=2e6)
    dataset = open_files("x.npz")
    assert dataset.devices in (("a", "b"), ("1", "2"))
    assert dataset.owners.tolist() == [0, 1, 1, -1]
    assert [len(windows) for windows in all_windows(dataset)] == [2, 1, 1, 1]
    assert (dataset.signal.shape, dataset.signal.sample_rate) == ((200,), 2e6)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"iq": np.ones((4, 64))}, "must be complex"),
        ({"iq": np.full((4, 64), np.nan * 1j)}, "row 0: holds NaN"),
        ({"iq": np.full((4, 64), 1e300j)}, "row 0: holds NaN or infinite"),
        ({"iq": np.zeros((4, 64), complex)}, "only zeros"),
        ({"iq": np.ones((4, 64), complex)}, "row 2: is identical to x.npz, row 0"),
        ({"device": None}, "no labelled captures"),
        ({"device": [0, 1]}, "one value for each of the 4 rows"),
        ({"device": [0, 1, 1, -1], "capture": [0] * 4}, "row 3: has no label, and several devices"),
        ({"device": [5] * 4}, "only one device, '5'"),
        ({"device": np.array([0, 0, 1, 1], object)}, "Python objects"),
        ({"sample_rate": [1, 1, 2, 2]}, "one positive number"),
    ],
)
def test_bad_npz(arrays, message):
    arrays = {"iq": noise(np.random.default_rng(0), 4, 64), "device": [0, 0, 1, 1], **arrays}
    np.savez("x.npz", **{name: array for name, array in arrays.items() if array is not None})
    with pytest.raises(DataError, match=f"^x.npz.*{message}"):
        open_files("x.npz")


def test_a_partly_labelled_capture_stays_whole_and_rows_with_no_capture_stay_apart():
    iq, notes = noise(np.random.default_rng(0), 6, 64), np.array({"by": "me"})
    device, capture = ["a", "", "None", "b", "b", "b"], [1, 1, 2, 2, -1, -1]
    np.savez("x.npz", iq=iq, device=device, capture=capture, notes=notes)
    dataset = open_files("x.npz")
    assert dataset.owners.tolist() == [0, 1, 1, 1]
    assert [len(windows) for windows in all_windows(dataset)] == [2, 2, 1, 1]
    assert dataset.notes[0] == "Arrays of Python objects ignored: notes."


def test_an_npz_cut_anywhere_is_refused(tmp_path):
    np.savez_compressed("x.npz", iq=noise(np.random.default_rng(0), 4, 64), device=[0, 0, 1, 1])
    whole = (tmp_path / "x.npz").read_bytes()
    for size in range(0, len(whole), 97):
        (tmp_path / "x.npz").write_bytes(whole[:size])
        with pytest.raises(DataError, match="truncated"):
            open_files("x.npz")


def test_a_capture_outside_any_device_is_refused(folder):
    (folder / "radio0" / "00.cf32").rename(folder / "00.cf32")
    with pytest.raises(DataError, match=r"00\.cf32: has no device"):
        open_files(folder)


def test_short_captures_set_the_window_and_shorter_ones_repeat(tmp_path):
    write_folder(tmp_path / "short", length=100)  # 100, 700 and 1,300 samples
    dataset = open_files(tmp_path / "short")
    assert dataset.signal.shape == (700,)
    (window,) = all_windows(dataset)[0]
    np.testing.assert_array_equal(window[:100], window[600:])
    assert dataset.notes == ("Captures repeated to fill a window: 13.",)
    os.truncate(tmp_path / "short" / "radio0" / "01.cf32", 8 * 40)
    with pytest.raises(DataError, match=r"01\.cf32: truncated: it holds 40 samples"):
        open_files(tmp_path / "short")
