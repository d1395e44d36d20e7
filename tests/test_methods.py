"""What holds for every method that trains a network, and for the loop that they share."""

from collections import Counter

import numpy as np
import pytest
import torch
from helpers import NETWORK_METHODS, SMALL, Operations, build, result_of, toy_context, toy_data
from torch.fx.experimental import _config as fx_config

from rffbench.backbones.registry import BACKBONES
from rffbench.backbones.resnet1d import ResNet1d
from rffbench.backbones.resnet18 import ResNet18OneD
from rffbench.methods.supervised import Supervised
from rffbench.methods.training.averaging import WeightAverage
from rffbench.methods.training.recipe import Recipe
from rffbench.methods.training.sampling import Deck, balanced
from rffbench.methods.training.trainer import Trainer

every_method = pytest.mark.parametrize("name", NETWORK_METHODS)


@every_method
@pytest.mark.parametrize("budget", [100, 777])
def test_the_budget_is_what_gets_a_backward_pass(name, budget):
    counted = Counter()

    def count(module, inputs):
        if type(module).__name__ == "IqChannels" and torch.is_grad_enabled():
            counted["backward"] += len(inputs[0])

    with torch.nn.modules.module.register_module_forward_pre_hook(count):
        fit = build(name).fit(toy_data(), toy_context(budget=budget))
    assert budget - 16 < fit.windows == counted["backward"] <= budget


@every_method
@pytest.mark.parametrize("backbone", BACKBONES)
def test_any_method_runs_on_any_backbone(name, backbone):
    assert result_of(method=name, backbone=backbone, set=SMALL).outcome == "finished"


@every_method
def test_it_runs_with_no_unlabeled_windows(name):
    fit = build(name).fit(toy_data(unlabeled=0), toy_context())
    assert fit.classifier
    assert fit.engaged == (name in ("e3sgan", "contrastive"))  # they use labelled windows for it


@every_method
@pytest.mark.parametrize("budget", [129, 200, 201])
def test_the_last_batch_suits_a_grid_that_shrinks_to_one_pixel(name, budget):
    context = toy_context(budget=budget, backbone=ResNet18OneD(width=2, depth=10))
    assert build(name).fit(toy_data(unlabeled=0, shape=(30, 32)), context).classifier


@every_method
def test_shared_settings_reach_it(name):
    def outputs(**settings):
        return build(name, **settings).fit(data, toy_context()).classifier(data.labeled).tolist()

    data = toy_data()
    changes = {"optimizer": "sgd", "schedule": "constant", "augment": "flip", "ema": 0.1}
    changes["tta"] = not build(name).tta
    for key, value in changes.items():
        assert outputs(**{key: value}) != outputs(), key


@every_method
@pytest.mark.parametrize("grid", [False, True])
def test_a_step_stays_on_its_device_and_never_waits_for_it(name, grid, monkeypatch):
    """The meta device holds no values: reading one, or mixing in a CPU tensor, raises."""
    network = ResNet18OneD(width=2, depth=10) if grid else ResNet1d(width=2)
    data, context = (
        toy_data(shape=(6, 8) if grid else (64,)),
        toy_context(backbone=network, device="meta"),
    )
    trainer = Trainer(build(name, ema=0.9), data, context, True)
    monkeypatch.setattr(Recipe, "make_optimizer", lambda _, weights: torch.optim.SGD(weights))
    monkeypatch.setattr(torch.optim, "Adam", lambda weights, *_, **__: torch.optim.SGD(weights))
    monkeypatch.setattr(Trainer, "_end_epoch", lambda _: None)
    monkeypatch.setattr(Deck, "refill", lambda deck, indices: deck.__init__(torch.arange(5)))
    with fx_config.patch(meta_nonzero_assume_all_nonzero=True):  # once an epoch, in `proposal`
        build(name).train(trainer)
    assert {weight.grad.device.type for weight in trainer.network.parameters()} == {"meta"}
    assert trainer.predict(trainer.unlabeled).is_meta


@every_method
@pytest.mark.parametrize("grid", [False, True])
def test_it_needs_no_double_precision_which_apples_gpus_lack(name, grid):
    network = ResNet18OneD(width=2, depth=10) if grid else ResNet1d(width=2)
    data = toy_data(shape=(6, 8) if grid else (64,))
    with Operations() as seen:
        build(name).fit(data, toy_context(backbone=network, budget=100)).classifier(data.labeled)
    types = {result.dtype for *_, result in seen.tape if torch.is_tensor(result)}
    assert torch.complex64 in types
    assert not types & {torch.float64, torch.complex128}


@pytest.mark.parametrize(
    ("name", "windows"),
    [("supervised", 230 * 2 * 8), ("ssrcnn", 230 * 3 * 24), ("fixmatch", 230 * 2 * 64)],
)
def test_the_paper_budget_is_230_passes(name, windows):
    fit = build(name, batch_size=8).fit(toy_data(), toy_context(budget=None))
    assert fit.windows == windows
    assert len(fit.curves["supervised_loss"]) == 230


def test_contrastives_paper_budget_is_30_passes_over_all_windows_then_100_over_the_labelled():
    fit = build("contrastive", batch_size=4).fit(toy_data(), toy_context(budget=None))
    assert [len(fit.curves[f"{name}_loss"]) for name in ("unlabeled", "supervised")] == [30, 100]
    assert fit.windows == 30 * 2 * (12 + 24) + 100 * 12


def test_a_budget_is_fifty_epochs():
    fit = Supervised(batch_size=10).fit(toy_data(), toy_context(budget=1000))
    assert [windows for windows, _ in fit.curves["supervised_loss"]] == list(range(20, 1001, 20))


def test_two_phases_share_one_budget():
    trainer, spent = Trainer(Supervised(), toy_data(), toy_context(budget=1000), False), []
    for share in (0.3, 0.7):
        trainer.run(
            lambda size: {"any": trainer.forward(trainer.draw_labeled(size)[0])[0].logits.mean()},
            share=share,
        )
        spent.append(trainer.windows)
    assert spent == [300, 1000]


def test_test_time_averaging_makes_predictions_invariant():
    classify = Supervised(tta=True).fit(data := toy_data(), toy_context()).classifier
    np.testing.assert_allclose(classify(data.unlabeled), classify(1j * data.unlabeled), atol=1e-5)


def test_the_weight_average_is_exponential():
    layer, expected = torch.nn.Linear(1, 1), 0.0
    layer.weight.data.zero_()
    average = WeightAverage(layer, decay=0.8)
    for step in range(1, 100):
        layer.weight.data.fill_(step)
        average.update()
        decay = min(0.8, step / (step + 9))
        expected = decay * expected + (1 - decay) * step
    average.install()
    assert layer.weight.item() == pytest.approx(expected)


def test_batches_cover_every_window_and_favour_no_device():
    targets = np.array([0, 1, 1, 1, 1, 2, 2])
    deck = Deck(torch.as_tensor(balanced(targets)))
    dealt = torch.cat([deck.deal(size) for size in (5, 30, 1)]).numpy()
    assert np.bincount(targets[dealt]).tolist() == [12, 12, 12]
    assert set(dealt[:12]) == set(range(7))
