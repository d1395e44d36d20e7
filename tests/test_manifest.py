from pathlib import Path

import numpy as np
import pytest
from helpers import open_files
from signals import bursts, save

from rffbench.datasets.columns import column
from rffbench.datasets.dataset import DataError

CLEAN = (
    "path,device,day\niq/0.cf32,a,1\niq/1.cf32,a,2\niq/2.cf32,bé,1\niq/3.cf32,bé,2\niq/4.cf32,,2\n"
)


@pytest.fixture(autouse=True)
def _files(_own_directory):
    for number in range(5):
        save(f"lab/iq/{number}.cf32", bursts(np.random.default_rng(number), [2000, 12_000]))


def opened(text, name="lab/manifest.csv", **settings):
    Path("lab/manifest.csv").write_bytes(text.encode())
    return open_files(name, **settings)


def test_a_manifest_gives_labels_and_columns():
    dataset = opened(CLEAN)
    assert (dataset.devices, dataset.owners.tolist()) == (("a", "bé"), [0, 0, 1, 1, -1, -1])
    assert {name: "".join(values) for name, values in dataset.columns.items()} == {"day": "121222"}
    assert "".join(column(dataset, "Day")) == "121222"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        'Captures of the "roof" lab,,\n\n' + CLEAN.replace("\n", ",,\n,,,,\n"),
        CLEAN.replace(",", " , ").replace("iq/", ".\\iq\\"),
        CLEAN.replace("path,device", '"Path", "DEVICE"').replace(",,", ",N/A,"),
        CLEAN.replace("bé,1", "be\u0301,1"),
        CLEAN + CLEAN,
        CLEAN.replace("day", "Day").replace(",1", ",1.0") + "Total,,8",
        "\n".join([CLEAN.split()[0], *CLEAN.split()[:0:-1]]),
    ],
)
def test_a_manifest_as_users_save_it_reads_like_a_clean_one(text):
    assert opened(text).digest == opened(CLEAN).digest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a header with the columns path and device"),
        ("path,device\n", "lists no files"),
        ("path,device,Device\n", "has 2 columns named 'device'"),
        (CLEAN + "iq/9.cf32,a,1", r"line 7: no such file: lab/iq/9\.cf32"),
        (CLEAN + ",a,1", "line 7: has no path"),
        (CLEAN + "iq/0.cf32,bé,1", r"line 7: lists 0\.cf32 again, and differs from .* line 2"),
        (CLEAN.replace("a,2", "A,2"), "line 3: is 'A' the device 'a'"),
        (CLEAN.replace("a,2", "a,2,5"), "line 3: has 4 values for 3 columns"),
        (CLEAN.replace("day", "sample_rate"), "line 2: sample_rate is '1'; write it in Hz"),
    ],
)
def test_a_bad_manifest_is_named_with_its_line(text, message):
    with pytest.raises(DataError, match=rf"^lab/manifest\.csv.*{message}"):
        opened(text)


def test_files_of_one_capture_stay_together_and_share_its_label():
    text = CLEAN.replace("day", "capture").replace("bé,1", "bé,3").replace("bé,2", "bé,4")
    dataset = opened(
        text.replace("a,1", "a,2").replace(",,2", ",a,5").replace("1.cf32,a", "1.cf32,")
    )
    assert dataset.owners.tolist() == [0, 1, 1, 0]
    assert dataset.window_counts.tolist() == [8, 4, 4, 4]


def test_a_folder_uses_its_manifest_and_its_unlabeled_folder():
    Path("lab/unlabeled").mkdir()
    Path("lab/iq/4.cf32").rename("lab/unlabeled/4.cf32")
    Path("lab/iq/unlisted.cf32").touch()
    dataset = opened(CLEAN.replace("iq/4.cf32,,2", ""), name="lab")
    assert dataset.owners.tolist() == [0, 0, 1, 1, -1, -1]
    assert dataset.inventory.ignored == ("lab/iq/unlisted.cf32",)


@pytest.mark.parametrize("rate", ["2.4e6", "2400000.0", "2.400.000", "2\u00a0400\u00a0000"])
def test_a_manifest_may_give_each_file_its_type_and_rate(rate):
    rows = ["path,device,dtype,Sample rate"]
    for number, device in enumerate("aabb"):
        Path(f"lab/iq/{number}.cf32").rename(f"lab/{number}")
        rows.append(f"{number},{device},complex64,{rate}")
    dataset = opened("\n".join(rows))
    assert (dataset.signal.sample_rate, dataset.window_counts.tolist()) == (2.4e6, [4] * 4)
