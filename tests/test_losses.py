"""Each method's step against a slow, literal reading of its definition, one window at a time."""

import math

import numpy as np
import pytest
import torch
from helpers import toy_context, toy_data

from rffbench.methods.augmented import Augmented
from rffbench.methods.contrastive import Contrastive, info_nce
from rffbench.methods.dcr import Dcr
from rffbench.methods.e3sgan import E3sgan
from rffbench.methods.fixmatch import FixMatch
from rffbench.methods.freematch import FreeMatch
from rffbench.methods.proposal import Proposal
from rffbench.methods.ssrcnn import Ssrcnn
from rffbench.methods.supervised import Supervised
from rffbench.methods.training.trainer import Trainer


class Spy(Trainer):
    """Hands the test a method's step, and records what the step passes and gets."""

    def __init__(self, method, **context):
        super().__init__(method, toy_data(), toy_context(**context), method.uses_unlabeled)
        self.passes, self.views, self.predictions, self.phases = [], [], [], []
        augment = self.augment

        def recording(windows, name, perturb=False):
            self.views.append((name, perturb, windows, augment(windows, name, perturb)))
            return self.views[-1][-1]

        self.augment = recording
        method.train(self)

    def run(self, losses, after_epoch=None, extra=(), **_):
        self.losses, self.after_epoch, self.extra = losses, after_epoch, list(extra)
        self.phases.append(losses)

    def forward(self, *batches):
        outputs = super().forward(*batches)
        self.passes += zip(batches, outputs, strict=True)
        return outputs

    def predict(self, windows):
        self.predictions.append(super().predict(windows))
        return self.predictions[-1]

    def sharpen(self, logits):
        """Spread these logits, so that some windows pass a threshold and others do not."""
        head, scale = self.network.head, 3 / logits.std(0).detach()
        head.weight.data *= scale[:, None]
        head.bias.data = scale * (head.bias - logits.mean(0)).detach()

    def output(self, windows):
        return next(out for seen, out in reversed(self.passes) if torch.equal(seen, windows))

    def view(self, name, count):
        """The last batch of this size to get this augmentation: before and after."""
        return next(v[2:] for v in reversed(self.views) if v[0] == name and len(v[2]) == count)

    def supervised(self, name, count):
        """Equation 6."""
        clean, augmented = self.view(name, count)
        devices = [self.targets[index] for index in rows(clean, self.labeled)]
        return mean(map(entropy, self.output(augmented).logits, devices)), devices


def rows(windows, among):
    return [next(i for i, other in enumerate(among) if torch.equal(w, other)) for w in windows]


def softmax(logits):
    return logits.double().exp() / logits.double().exp().sum()


def entropy(logits, label):
    return -softmax(logits)[label].log()


def mean(values):
    values = list(values)
    return sum(values) / len(values)


def assert_same(losses, expected, spy):
    """In value, and in the gradient that reaches the network."""
    assert losses.keys() == expected.keys()
    weights = list(spy.network.parameters())
    for name, loss in losses.items():
        assert loss.item() == pytest.approx(expected[name].item(), rel=1e-4)
        ours, theirs = (
            torch.autograd.grad(value, weights, retain_graph=True, materialize_grads=True)
            for value in (loss, expected[name])
        )
        largest = max(gradient.abs().max() for gradient in theirs)
        torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-4 * largest)


@pytest.mark.parametrize(("method", "view"), [(Supervised(), "none"), (Augmented(), "composite")])
def test_supervised(method, view):
    spy = Spy(method)
    assert_same(spy.losses(6), {"supervised": spy.supervised(view, 6)[0]}, spy)
    assert len(spy.unlabeled) == 0


@pytest.mark.parametrize(("budget", "slice_size"), [(None, 24), (500, 10)])
@pytest.mark.parametrize("kappa", [0.25, 0.5])
def test_proposal_is_algorithm_1(budget, slice_size, kappa):
    spy = Spy(Proposal(kappa=kappa, tau=0.7), budget=budget)
    torch.optim.swa_utils.update_bn([spy.unlabeled], spy.network)
    for module in spy.network.modules():
        module.momentum = 0  # batch norm keeps the statistics that `sharpen` sees
    spy.sharpen(spy.network.logits(spy.unlabeled))
    previous, accepted, sizes = [np.zeros(3)] * 24, {}, []
    for epoch in range(8):
        losses = spy.losses(30)
        expected = {"supervised": spy.supervised("composite", 30)[0]}
        if accepted:
            clean, output = spy.passes[-1]
            used = rows(clean, spy.unlabeled)  # so the loss is on windows as they are
            assert sorted(used) == sorted(accepted)
            expected["unlabeled"] = mean(map(entropy, output.logits, map(accepted.get, used)))
        assert_same(losses, expected, spy)
        sizes.append(len(accepted))

        spy.after_epoch()
        name, perturb, clean, perturbed = spy.views[-1]
        covered = [(epoch * slice_size + i) % 24 for i in range(slice_size)]
        assert (name, perturb, rows(clean, spy.unlabeled)) == ("composite", True, covered)
        assert torch.equal(spy.predictions[-1], spy.network.logits(perturbed).softmax(1))
        for x, current in zip(covered, spy.predictions[-1].numpy(), strict=True):
            mixed, previous[x] = kappa * previous[x] + (1 - kappa) * current, current
            accepted.pop(x, None)
            if max(mixed) > 0.7:
                accepted[x] = np.argmax(mixed)
    assert any(0 < size < 24 for size in sizes)
    assert kappa < 0.3 or sizes[:2] == [0, 0]


def test_fixmatch():
    spy = Spy(FixMatch(threshold=0.8, weight=0.5))
    spy.sharpen(spy.network(spy.unlabeled).logits)
    losses = spy.losses(3)
    (clean, weak), (same, strong) = spy.view("rotate", 21), spy.view("composite", 21)
    assert torch.equal(clean, same)
    assert not spy.output(weak).logits.requires_grad
    terms = [
        entropy(learner, teacher.argmax())
        for teacher, learner in zip(spy.output(weak).logits, spy.output(strong).logits, strict=True)
        if softmax(teacher).max() >= 0.8
    ]
    assert 0 < len(terms) < 21
    expected = {"supervised": spy.supervised("rotate", 3)[0], "unlabeled": 0.5 * sum(terms) / 21}
    assert_same(losses, expected, spy)
    assert (spy.windows, spy.forward_windows) == (24, 21)


@pytest.mark.parametrize("progress", [0.14, 0.15])
def test_ssrcnn(progress):
    spy = Spy(Ssrcnn())
    spy.progress = progress
    (centers,) = spy.extra
    centers.data.normal_()
    losses = spy.losses(5)
    supervised, devices = spy.supervised("none", 5)
    features = spy.output(spy.view("none", 5)[1]).features
    center = mean(((f - centers[y]) ** 2).sum() / 2 for f, y in zip(features, devices, strict=True))
    clean, noisy = (spy.output(windows).logits for windows in spy.view("noise", 5))
    pairs = zip(map(softmax, clean), map(softmax, noisy), strict=True)
    unlabeled = mean((p * (p / q).log()).sum() for p, q in pairs)
    if progress > 1 / 7:
        unlabeled = unlabeled + mean(entropy(logits, logits.argmax()) for logits in clean)
    expected = {"supervised": supervised, "center": 0.003 * center, "unlabeled": unlabeled}
    assert_same(losses, expected, spy)


def test_e3sgan():
    spy = Spy(E3sgan(weight=0.5))
    losses = spy.losses(5)
    _, (windows, real), (_, fake) = spy.passes
    assert len(set(rows(windows, spy.unlabeled))) == 5

    def fakeness(logits):
        """Salimans et al.: an extra class for fakes, whose logit is 0."""
        return softmax(torch.cat([logits, torch.zeros(1)]))[-1]

    game = mean(-(1 - fakeness(logits)).log() for logits in real.logits)
    game = game + mean(-fakeness(logits).log() for logits in fake.logits)
    assert_same(losses, {"supervised": spy.supervised("none", 5)[0], "unlabeled": game / 4}, spy)

    assert all(weight.grad is None for weight in spy.network.parameters())
    spy.log.end_epoch(0)
    matching = mean((mean(real.features) - mean(fake.features)) ** 2).item()
    assert spy.log.curves["generator_loss"] == [(0, pytest.approx(matching, rel=1e-4))]


def test_e3sgans_generator_learns_to_match_features():
    spy = Spy(E3sgan(generator_lr=0.01))
    spy.unlabeled[:] = torch.exp(1j * math.tau * torch.rand(24, 1))  # far from its first output
    for _ in range(2):
        for _ in range(60):
            spy.losses(8)
        spy.log.end_epoch(0)
    (_, early), (_, late) = spy.log.curves["generator_loss"]
    assert late < early / 2


def literal_info_nce(queries, positives, temperature):
    """Equation 2 of the OFDM paper."""

    def affinity(a, b):
        return (a.double() @ b.double() / a.norm() / b.norm() / temperature).exp()

    terms = []
    for j, query in enumerate(queries):
        keys = [positives[j], *queries[:j], *queries[j + 1 :]]
        terms.append(-(affinity(query, keys[0]) / sum(affinity(query, key) for key in keys)).log())
    return mean(terms)


@pytest.mark.parametrize(("count", "temperature"), [(1, 0.1), (2, 1.0), (9, 0.07)])
def test_info_nce(count, temperature):
    torch.manual_seed(count)
    views = [torch.randn(count, 5, requires_grad=True) for _ in range(2)]
    ours, theirs = (loss(*views, temperature) for loss in (info_nce, literal_info_nce))
    assert ours.item() == pytest.approx(theirs.item(), rel=1e-5)
    gradients = [torch.autograd.grad(loss, views) for loss in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-4)


def test_contrastive_pretrains_on_all_windows_then_fine_tunes():
    spy = Spy(Contrastive(projection=0, temperature=0.2))
    pretrain, fine_tune = spy.phases
    losses = pretrain(50)
    clean, augmented = spy.view("composite", 36)
    assert sorted(rows(clean, torch.cat([spy.labeled, spy.unlabeled]))) == list(range(36))
    expected = literal_info_nce(spy.output(clean).features, spy.output(augmented).features, 0.2)
    assert_same(losses, {"unlabeled": expected}, spy)
    assert_same(fine_tune(6), {"supervised": spy.supervised("none", 6)[0]}, spy)


def test_freematch():
    spy = Spy(FreeMatch(momentum=0.15, floor=0.6))
    spy.sharpen(spy.network(spy.unlabeled).logits)
    tau, usual, shares = 1 / 3, torch.ones(3) / 3, torch.ones(3) / 3
    for decay in (0.1, 0.15, 0.15):  # the first step's is capped
        losses = spy.losses(3)
        weak, strong = (
            spy.output(spy.view(name, 21)[1]).logits for name in ("rotate", "composite")
        )
        beliefs = list(map(softmax, weak))
        tau = decay * tau + (1 - decay) * mean(p.max() for p in beliefs)
        usual = decay * usual + (1 - decay) * mean(beliefs)
        shares = decay * shares + (1 - decay) * mean(torch.eye(3)[p.argmax()] for p in beliefs)
        kept = [
            (p, logits)
            for p, logits in zip(beliefs, strong, strict=True)
            if p.max() >= max(0.6, tau * usual[p.argmax()] / usual.max())
        ]
        assert 0 < len(kept) < 21
        votes = mean(torch.eye(3)[logits.argmax()] for _, logits in kept)
        now = (mean(softmax(logits) for _, logits in kept) / votes.clamp(1e-9))[votes > 0]
        target = usual / shares / (usual / shares).sum()
        expected = {
            "supervised": spy.supervised("rotate", 3)[0],
            "unlabeled": sum(entropy(logits, p.argmax()) for p, logits in kept) / 21,
            "fairness": 0.01 * (target[votes > 0] * (now / now.sum()).log()).sum(),
        }
        assert_same(losses, expected, spy)


def test_dcr():
    spy = Spy(Dcr(threshold=0.8))
    spy.sharpen(spy.network(spy.unlabeled).logits)
    (centers,) = spy.extra
    centers.data.normal_()
    losses = spy.losses(5)
    (turned, labeled), (cut, strong), (whole, weak) = spy.passes
    devices = [spy.targets[row] for row in rows(turned[:5], spy.labeled)] * 4
    for batch in (turned, whole):
        torch.testing.assert_close(batch[5:], 1j * batch[:-5])
    assert 0 < (cut == 0).sum(dim=1).max() <= 32
    assert torch.equal(cut[cut != 0], whole[cut != 0])
    pairs = zip(map(softmax, weak.logits), strong.logits, strict=True)
    terms = [entropy(logits, p.argmax()) for p, logits in pairs if p.max() >= 0.8]
    pulls = zip(labeled.features, devices, strict=True)
    expected = {
        "supervised": mean(map(entropy, labeled.logits, devices)),
        "center": 0.001 * mean(((f / f.norm() - centers[y]) ** 2).sum() / 2 for f, y in pulls),
        "unlabeled": sum(terms) / 20,
    }
    assert_same(losses, expected, spy)
