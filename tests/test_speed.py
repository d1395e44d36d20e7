"""That the race is fair. No test is timed."""

import numpy as np
import polars as pl
import pytest
import torch
from helpers import build, tone, toy_data

from rffbench import bench
from rffbench.backbones.resnet1d import ResNet1d
from rffbench.bench.racing.textbook import Textbook
from rffbench.bench.racing.textbook_network import ResNet
from rffbench.methods.training.network import Network
from rffbench.reports.speed import speed_table, speeds


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize(("way", "length"), [(None, 50), ("cpu", 50), ("cuda", 50), ("cuda", 48)])
def test_the_textbooks_network_is_ours_on_any_device(training, way, length, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr("rffbench.backbones.chain.in_bfloat16", lambda _, device: device == way)
    ours, plain = Network(ResNet1d(width=4), (length,), 3, "float32"), ResNet(4, 3)
    for mine, its in zip(ours.state_dict().values(), plain.state_dict().values(), strict=True):
        if mine.is_floating_point():  # batch norm too, which evaluation folds away
            its.copy_(mine.uniform_(0.1 if mine.ndim == 1 else -1, 1).reshape(its.shape))
    windows = torch.randn(5, length, dtype=torch.complex64)
    expected = plain.train(training)(torch.view_as_real(windows).transpose(1, 2))
    torch.testing.assert_close(ours.train(training)(windows).logits, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", ["augmented", "proposal", "fixmatch", "contrastive"])
def test_the_textbook_learns_on_the_same_budget(name):
    torch.manual_seed(0)
    data, rng = toy_data(), np.random.default_rng(0)
    data.labeled[:] = [tone(rng, device, 64) for device in data.targets]
    data.unlabeled[:] = [tone(rng, capture % 3, 64) for capture in range(24)]
    textbook = Textbook(build(name, batch_size=4, lr=0.01), ResNet(8, 3), data, 1200, seed=0)
    getattr(textbook, name)()
    assert 1200 <= textbook.windows < 1200 + 32
    assert textbook.probabilities(data.unlabeled).argmax(1).tolist() == [0, 1, 2] * 8


def test_it_reports_both_sides():
    settings = {"dataset.length": 64, "backbone.width": 4}
    (row,) = bench.speed(method="proposal", budget=400, settings=settings).to_dicts()
    assert (row["method"], row["length"], row["seeds"]) == ("proposal", 64, 2)
    assert 0 < row["least_ratio"] <= row["ratio"] <= row["most_ratio"]
    assert row["share_of_peak"] > 0


def test_the_table_is_worked_out_by_hand():
    same = {"method": "m", "length": 8, "budget": 9, "workers": 3, "precision": "float32"}
    same |= {"hardware": "h", "torch": "2", "parameters": 1, "peak_flops": 1e4, "flops": 10}
    same |= {
        "windows_a_second": 100.0,
        "forward_windows_a_second": 50.0,
        "accuracy": 7.0,
        "load": 0,
    }
    seeds = {"textbook_windows_a_second": [20.0, 25, 50], "textbook_accuracy": [4.0, 5, 6]}
    table = speed_table(speeds(pl.DataFrame(same | seeds)))
    assert table.rows == [
        ["m", "8", "100", "25", "4.0 (2.0 to 5.0)", "7.0 ± 0.0", "5.0 ± 2.5", "35.0%"]
    ]
    *usual, busy = speed_table(speeds(pl.DataFrame(same | seeds | {"load": 0.5}))).notes
    assert usual == table.notes
    assert busy.startswith("Other programs used 50% of the CPUs")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "ssrcnn"}, "textbook loop 'ssrcnn'"),
        ({"budget": "paper"}, "one number of windows"),
        ({"budget": 100}, "augmented takes at least 800"),
        ({"rounds": 0}, "--rounds 0"),
        ({"settings": "train.augment=flip"}, "follows only"),
    ],
)
def test_what_the_textbook_cannot_match_is_refused(options, message):
    with pytest.raises(bench.InputError, match=message):
        bench.speed(**options)
