"""`--split-by`, `--test-on` and `--where`: rule 1 of the protocol, for whole sites."""

import re
from itertools import product

import numpy as np
import probes
import pytest
from helpers import noise, planned, result_of

from rffbench import bench
from rffbench.datasets.dataset import DataError, Dataset
from rffbench.datasets.split import SplitRule, deal
from rffbench.datasets.types import Signal


def at_sites(counts):
    """`counts[device][site]` captures."""
    pairs = [pair for pair in np.ndindex(np.shape(counts)) for _ in range(np.array(counts)[pair])]
    owners, sites = np.array(pairs).T
    return Dataset(
        devices=tuple(f"d{device}" for device in range(len(counts))),
        owners=owners,
        signal=Signal(shape=(32,)),
        windows=None,
        columns={"site": sites.astype(str)},
    )


def sites_of(dataset, side):
    return set(dataset.columns["site"][np.concatenate(side)])


@pytest.mark.parametrize("seed", range(60))
def test_a_split_is_found_whenever_trying_them_all_finds_one(seed):
    rng = np.random.default_rng(seed)
    present = np.array([rng.permutation(6) < rng.integers(2, 4) for _ in range(7)])
    dataset = at_sites(present * rng.integers(1, 9, present.shape))
    choices = map(np.array, product([False, True], repeat=6))
    if not any((present @ test).all() and (present @ ~test).all() for test in choices):
        with pytest.raises(DataError, match=r"because 'd\d' has only site="):
            deal(dataset, SplitRule("site"), seed)
        return
    sides = deal(dataset, SplitRule("site"), seed)
    parts = (sides.train, sides.validation, sides.test)
    assert sum(len(sites_of(dataset, side)) for side in parts) == present.any(axis=0).sum()
    assert sum(len(captures) for side in parts for captures in side) == len(dataset.owners)
    assert all(map(len, sides.train + sides.test))


@pytest.mark.parametrize(("sites", "sizes"), [(2, [1, 0, 1]), (4, [2, 1, 1]), (20, [12, 4, 4])])
def test_sites_go_about_three_one_one_and_differ_by_seed(sites, sizes):
    dataset = at_sites(np.full((3, sites), 5))
    dealt = [deal(dataset, SplitRule("site"), seed) for seed in range(8)]
    for sides in dealt:
        parts = (sides.train, sides.validation, sides.test)
        assert [len(sites_of(dataset, side)) for side in parts] == sizes
    assert len({frozenset(sites_of(dataset, sides.test)) for sides in dealt}) > 1


@pytest.mark.parametrize(
    ("counts", "culprit"),
    [([[1, 1], [0, 5], [1, 1]], "d1"), ([[1, 1, 0], [0, 1, 1], [1, 0, 1], [1, 1, 1]], "d2")],
)
def test_the_device_that_prevents_a_split_is_named(counts, culprit):
    with pytest.raises(DataError, match=f"because '{culprit}'"):
        deal(at_sites(counts), SplitRule("site"), 0)


@pytest.fixture
def survey(with_probes):
    """Grids whose first value is their day, of three devices and of none."""
    device, day, _ = np.array(list(np.ndindex(4, 5, 4))).T
    iq = noise(np.random.default_rng(0), 80, 6, 8)
    iq[:, 0, :2] = np.stack([day, np.ones(80)], axis=1)
    names = np.array(["a", "b", "c", ""])[device]
    np.savez("survey.npz", iq=iq, device=names, day=day, lit=(device == 0) & (day == 0))
    return "survey.npz"


def days(*batches):
    return {round(abs(window[0, 0] / window[0, 1])) for batch in batches for window in batch}


@pytest.mark.parametrize("rule", [{"split_by": "day"}, {"test_on": "day=1, 3"}])
def test_training_sees_no_held_out_day_even_without_a_label(survey, rule):
    result_of(dataset=survey, method="nearest", **rule)
    data, (test, validation) = probes.SEEN[-1]["data"], probes.SEEN[-1]["scored"]
    sides = [days(data.labeled, data.unlabeled), days(validation), days(test)]
    assert sorted(day for side in sides for day in side) == [0, 1, 2, 3, 4]
    assert "split_by" in rule or sides[2] == {1, 3}
    assert data.signal.shape == (6, 8)


def test_where_keeps_only_those_captures_and_their_devices(survey):
    options = {"dataset": survey, "method": "nearest"}
    result_of(where=["day=0,4", "device=c", "device=a"], **options)
    data, scored = probes.SEEN[-1]["data"], probes.SEEN[-1]["scored"]
    assert (days(data.labeled, data.unlabeled, *scored), data.devices) == ({0, 4}, 2)
    variants = [
        {},
        {"where": "day=0"},
        {"where": {"day": 1}},
        {"split_by": "day"},
        {"test_on": "day=0"},
    ]
    entries = [planned(**options, labels=1, **variant)[0] for variant in variants]
    assert len({entry.cell.key for entry in entries}) == 5
    assert (entries[1].facts["notes"], entries[4].facts["split"]) == (
        "Only day=0.",
        "by day, testing on 0, 60:20:20 over the seeds",
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"split_by": "site"},
            "it has device, day, lit",
        ),
        ({"split_by": "device"}, "because 'a' has only device=a"),
        ({"test_on": "day=7"}, "no capture has day=7; the values are 0, 1, 2, 3, 4"),
        ({"test_on": "lit=True"}, "leaves device 'b' no capture to test on"),
        ({"test_on": "day=0,1,2,3,4"}, "leaves device 'a' no capture to train on"),
        ({"test_on": "day=0", "split_by": "lit"}, "must agree"),
        ({"where": "device=a"}, "--where leaves 1 of the devices"),
    ],
)
def test_what_cannot_be_split_says_why(survey, options, message):
    with pytest.raises(bench.InputError, match=re.escape(message)):
        bench.run(dataset=survey, **options)


def test_values_read_as_users_write_them_and_a_missing_one_is_no_site():
    day = np.array(["2026-01-02", "2026-01-03"] * 4, "datetime64[ns]")
    gain = np.array([0.1, 2, 0.1, np.nan] * 2, np.float32)
    iq = noise(np.random.default_rng(0), 8, 64)
    np.savez("x.npz", iq=iq, device=np.repeat([0, 1], 4), day=day, gain=gain)
    assert planned(dataset="x.npz", test_on="day=2026-01-03")[0].facts["scored_captures"] == 4
    assert planned(dataset="x.npz", test_on="gain=2", where="gain=0.1,2")[0].trials
    with pytest.raises(DataError, match="2 captures have no gain"):
        planned(dataset="x.npz", split_by="gain")
