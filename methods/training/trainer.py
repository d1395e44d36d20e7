"""The training loop. A method says what one step's losses are; the loop does all the rest."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.optim.swa_utils import update_bn

from rffbench.datasets.types import NO_DEVICE, TrainingData
from rffbench.methods.augmentations.augmenter import Augmenter, rotation_angles
from rffbench.methods.method import Classifier, Context, Fit
from rffbench.methods.training.averaging import WeightAverage
from rffbench.methods.training.checkpoint import Checkpoint
from rffbench.methods.training.log import Log
from rffbench.methods.training.network import Network, NetworkClassifier, Output
from rffbench.methods.training.pace import EPOCHS, BudgetPace, Pace
from rffbench.methods.training.recipe import Recipe, set_rate
from rffbench.methods.training.replay import Replayer, Step, is_replayable
from rffbench.methods.training.sampling import Deck, balanced

PAPER_EPOCHS = 230
_CALIBRATION_BATCHES = 16

Losses = dict[str, Tensor]  # summed for the step; the one on unlabelled windows is "unlabeled"


class Diverged(Exception):
    """A loss is no longer finite."""


class Trainer:
    """Holds the network and the data on one device, and counts the windows that pass."""

    def __init__(
        self, recipe: Recipe, data: TrainingData, context: Context, uses_unlabeled: bool
    ) -> None:
        assert context.backbone
        self.recipe, self.context, self.signal = recipe, context, data.signal
        self.devices, self.device = data.devices, torch.device(context.device)
        # Built first and on the CPU, so that a seed gives each method the same initial weights.
        self.network = Network(context.backbone, data.signal.shape, data.devices, context.precision)
        self.network.to(self.device)
        self._replayer = Replayer(self.device)
        self.choose = self._replayer.choose  # whatever Python decides within a step
        self.augment = Augmenter(
            data.signal, recipe.segments, recipe.noise, recipe.reranks, self.choose
        )

        def load(array: object) -> Tensor:
            return torch.as_tensor(array, device=self.device)

        self.labeled, self.targets = load(data.labeled), load(data.targets)
        self.unlabeled = load(data.unlabeled if uses_unlabeled else data.unlabeled[:0])
        self._labeled_deck = Deck(torch.as_tensor(balanced(data.targets)))
        self._unlabeled_deck = Deck(torch.arange(len(self.unlabeled)))
        self.pseudo_labels: Tensor | None = None

        self.log = Log(self._replayer.later)
        self.windows = self.forward_windows = 0
        self.epoch_windows = context.budget and context.budget // EPOCHS  # None: a whole pass
        self.progress = 0.0  # the share of the current phase that is done
        self._finished = 0.0  # the share of the budget that earlier phases took
        self._recent: deque[Tensor] = deque(maxlen=_CALIBRATION_BATCHES)
        self._phase = 0
        self._replayable = is_replayable(recipe) and is_replayable(context.backbone)
        path = next(context.checkpoints, None) if self._replayable else None
        self._checkpoint = Checkpoint(path, self.device)

    def draw_labeled(self, count: int) -> tuple[Tensor, Tensor]:
        """Labelled windows, augmented as the recipe says, and their devices."""
        chosen = self.choose(lambda: self._labeled_deck.deal(count))
        return self.augment(self.labeled[chosen], self.recipe.augment), self.targets[chosen]

    def draw_unlabeled(self, count: int) -> tuple[Tensor, Tensor]:
        """Unlabelled windows as they are, and their indices. Both are empty if there are none."""
        chosen = self.choose(lambda: self._unlabeled_deck.deal(count))
        return self.unlabeled[chosen], chosen

    def forward(self, *batches: Tensor) -> list[Output]:
        """One pass in training mode over all the batches, which so share batch-norm statistics."""
        joined, sizes = torch.cat(batches), [len(batch) for batch in batches]
        if torch.is_grad_enabled():
            self._replayer.later(self._count_trained, joined)
        else:
            self._replayer.later(partial(self._count_passed, len(joined)))
        features, logits = self.network(joined)
        return list(map(Output, features.split(sizes), logits.split(sizes)))

    def predict(self, windows: Tensor) -> Tensor:
        """Probabilities in evaluation mode, with no gradient."""
        self._replayer.later(partial(self._count_passed, len(windows)))
        return self.network.logits(windows).softmax(dim=1)

    def supervised_losses(self, batch_size: int) -> Losses:
        """A step of cross-entropy on labelled windows alone."""
        windows, targets = self.draw_labeled(batch_size)
        (output,) = self.forward(windows)
        return {"supervised": cross_entropy(output.logits, targets)}

    def assign(self, indices: Tensor, labels: Tensor, accepted: Tensor) -> Tensor:
        """Record these unlabelled windows' pseudo-labels, and return every window's latest."""
        if self.pseudo_labels is None:
            self.pseudo_labels = torch.full((len(self.unlabeled),), NO_DEVICE, device=self.device)
        self.pseudo_labels[indices] = torch.where(accepted, labels, NO_DEVICE)
        return self.pseudo_labels

    def run(
        self,
        losses: Callable[[int], Losses],
        *,
        after_epoch: Callable[[], None] = lambda: None,
        extra: Iterable[nn.Parameter] = (),
        state: Iterable[object] = (),
        cost: int = 1,
        share: float = 1.0,
        lr: float | None = None,
        paper_epochs: int = PAPER_EPOCHS,
        paper_epoch_size: float | None = None,
    ) -> None:
        """Train for one phase, on `share` of the budget, with a fresh optimiser and schedule.

        `losses(batch_size)` makes one step's passes. At most `cost * batch_size` windows get a
        backward pass in it. `extra` parameters train with the network's. `state` is all else that
        lasts from step to step, for a checkpoint.
        With no budget, the phase is `paper_epochs` epochs whose batches sum to `paper_epoch_size`:
        by default one pass over the unlabelled windows, or over the labelled if those are more.
        """
        self._phase += 1
        if self._phase < self._checkpoint.phase:
            return
        extra = list(extra)
        optimizer = self.recipe.make_optimizer([*self.network.parameters(), *extra])
        average = WeightAverage(self.network, self.recipe.ema) if self.recipe.ema else None
        pace = self._pace(share, cost, paper_epochs, paper_epoch_size)
        parts = [self, self.network, self._labeled_deck, self._unlabeled_deck, optimizer, pace]
        parts += [*extra, *state, *([average] if average else [])]
        self._checkpoint.begin(self._phase, parts)
        step = self._step(losses, optimizer)
        while pace.progress < 1:
            self.progress, counted = pace.progress, self.windows
            set_rate(optimizer, (lr or self.recipe.lr) * self.recipe.rate_factor(self.progress))
            step(pace.batch_size)
            if average:
                average.update()
            if pace.advance(self.windows - counted):
                after_epoch()
                self._end_epoch()
                self._checkpoint.keep()
            self.context.progress(self._finished + share * pace.progress)
        if average:
            average.install()
        self._finished += share

    def classifier(self) -> Classifier:
        """The final network. Its batch-norm statistics, which lag behind the weights, are measured
        again on the last batches that it trained on."""
        if self._recent:
            recent = torch.cat(list(self._recent))
            update_bn(recent.tensor_split(len(self._recent)), self.network)
            self.forward_windows += len(recent)
        rotations = (rotation_angles(self.signal) or 4) if self.recipe.tta else 1
        return NetworkClassifier(self.network, rotations)

    def report(self, classifier: Classifier | None) -> Fit:
        felt = any(loss for _, loss in self.log.curves.get("unlabeled_loss", []))
        return Fit(
            classifier=classifier,
            windows=self.windows,
            forward_windows=self.forward_windows,
            curves=self.log.curves,
            pseudo_labels=None if self.pseudo_labels is None else self.pseudo_labels.cpu().numpy(),
            engaged=felt,
            earlier_seconds=self._checkpoint.earlier_seconds,
        )

    def state_dict(self) -> dict[str, Any]:
        plain = ("windows", "forward_windows", "pseudo_labels", "_finished")
        held = (self.log.curves, self.augment.orders, list(self._recent))
        return {"plain": {name: getattr(self, name) for name in plain}, "held": held}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state["plain"])
        self.log.curves, self.augment.orders, recent = state["held"]
        self._recent.extend(recent)

    def _step(self, losses: Callable[[int], Losses], optimizer: torch.optim.Optimizer) -> Step:
        def step(batch_size: int) -> None:
            named = losses(batch_size)
            optimizer.zero_grad()
            torch.stack(list(named.values())).sum().backward()
            optimizer.step()
            self.log.add(**{f"{name}_loss": loss for name, loss in named.items()})

        replays = self._replayable and self.device.type == "cuda"
        return self._replayer.replaying(step) if replays else step

    def _count_trained(self, windows: Tensor) -> None:
        self.windows += len(windows)
        self._recent.append(windows)

    def _count_passed(self, windows: int) -> None:
        self.forward_windows += windows

    def _pace(self, share: float, cost: int, epochs: int, epoch_size: float | None) -> Pace:
        size, budget = self.recipe.batch_size, self.context.budget
        if budget is None:
            steps = math.ceil((epoch_size or max(len(self.labeled), len(self.unlabeled))) / size)
            return Pace(epochs * steps, epochs, size)
        windows = round((self._finished + share) * budget) - self.windows
        return BudgetPace(windows, math.ceil(share * EPOCHS), size, cost)

    def _end_epoch(self) -> None:
        if self.pseudo_labels is not None:
            self.log.add(acceptance=(self.pseudo_labels != NO_DEVICE).float().mean())
        if not all(map(math.isfinite, self.log.end_epoch(self.windows))):
            raise Diverged
