"""Four methods as a careful researcher writes them: `DataLoader`, augmentation for each sample,
`Conv1d` in float32, eager. It takes our settings and schedule, and none of our training code."""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from itertools import count
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize
from torch.optim.swa_utils import get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset, RandomSampler

from rffbench.bench.racing.textbook_network import ResNet
from rffbench.datasets.types import Indices, Samples, TrainingData
from rffbench.methods.training.averaging import capped_decay
from rffbench.methods.training.pace import EPOCHS

View = Callable[[Samples], Samples]
Steps = Iterator[tuple[Tensor, int]]  # each one's loss, and the windows that it trained on


class Views(Dataset[Any]):
    """Each view of a window as I and Q channels, and then its label."""

    def __init__(self, windows: Samples, labels: Indices | None, *views: View) -> None:
        self.windows, self.views = windows, views
        self.labels = np.zeros(len(windows), np.int64) if labels is None else labels

    def __len__(self) -> int:
        return len(self.windows)

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        views = [view(self.windows[index]) for view in self.views]
        return *(np.stack([view.real, view.imag]) for view in views), self.labels[index]


class Textbook:
    """One trial on QPSK. `settings` is our method of the same name."""

    def __init__(
        self, settings: Any, network: ResNet, data: TrainingData, budget: int, seed: int
    ) -> None:
        self.settings, self.network, self.data, self.budget = settings, network, data, budget
        self.device, self.rng = network.head.weight.device, np.random.default_rng(seed)
        self.windows = 0

    def augmented(self) -> None:
        self._optimize(self._supervised(self._composite), self.budget)

    def proposal(self) -> None:
        self._optimize(self._proposal(), self.budget)

    def fixmatch(self) -> None:
        average = deepcopy(self.network)
        self._optimize(self._fixmatch(average), self.budget)
        self.network = average

    def contrastive(self) -> None:
        settings, width = self.settings, self.network.head.in_features
        layers = nn.Linear(width, width), nn.ReLU(), nn.Linear(width, settings.projection)
        head = nn.Sequential(*layers).to(self.device)
        until = round(settings.pretrain * self.budget)
        self._optimize(self._pretraining(head), until, settings.pretrain_rate, head.parameters())
        self._optimize(self._supervised(_unchanged), self.budget)

    @torch.no_grad()
    def probabilities(self, windows: Samples, view: View | None = None) -> Tensor:
        self.network.eval()
        loader = DataLoader(Views(windows, None, view or _unchanged), batch_size=64)
        logits = torch.cat([self.network(batch.to(self.device)) for batch, _ in loader])
        self.network.train()
        return logits.softmax(dim=1)

    def _optimize(
        self, steps: Steps, until: int, rate: float = 1.0, extra: Iterable[nn.Parameter] = ()
    ) -> None:
        optimizer, start = torch.optim.Adam([*self.network.parameters(), *extra]), self.windows
        for loss, windows in steps:
            factor = self.settings.rate_factor((self.windows - start) / (until - start))
            optimizer.param_groups[0]["lr"] = rate * self.settings.lr * factor
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            self.windows += windows
            if self.windows >= until:
                return

    def _supervised(self, view: View) -> Steps:
        for windows, labels in self._labeled(view):
            yield cross_entropy(self.network(windows), labels), len(windows)

    def _proposal(self) -> Steps:
        settings, unlabeled, epoch = self.settings, self.data.unlabeled, self.budget // EPOCHS
        previous = np.zeros((len(unlabeled), self.data.devices))
        pseudo_labels = np.full(len(unlabeled), -1)
        labeled = self._labeled(self._composite)
        for number in count():
            accepted = pseudo_labels >= 0
            pseudo = Views(unlabeled[accepted], pseudo_labels[accepted], _unchanged)
            batches = self._batches(pseudo, min(settings.batch_size, len(pseudo)))
            end = (self.windows // epoch + 1) * epoch
            while self.windows < end:
                pairs = [next(labeled), *([next(batches)] if len(pseudo) else [])]
                windows, labels = zip(*pairs, strict=True)
                logits = self.network(torch.cat(windows)).split(list(map(len, windows)))
                losses = torch.stack(list(map(cross_entropy, logits, labels)))
                yield losses.sum(), sum(map(len, windows))
            chosen = (number * epoch + np.arange(min(epoch, len(unlabeled)))) % len(unlabeled)
            current = self.probabilities(unlabeled[chosen], self._perturbed).cpu().numpy()
            mixed = settings.kappa * previous[chosen] + (1 - settings.kappa) * current
            previous[chosen] = current
            pseudo_labels[chosen] = np.where(mixed.max(1) > settings.tau, mixed.argmax(1), -1)

    def _fixmatch(self, average: ResNet) -> Steps:
        settings = self.settings
        averaged, live = (
            [each for each in network.state_dict().values() if each.is_floating_point()]
            for network in (average, self.network)
        )
        views = Views(self.data.unlabeled, None, self._rotated, self._composite)
        unlabeled = self._batches(views, settings.ratio * settings.batch_size)
        for step, (windows, labels) in enumerate(self._labeled(self._rotated), start=1):
            weak, strong, _ = next(unlabeled)
            with torch.no_grad():
                confidence, guesses = self.network(weak).softmax(dim=1).max(dim=1)
            logits = self.network(torch.cat([windows, strong]))
            each = cross_entropy(logits[len(windows) :], guesses, reduction="none")
            masked = (each * (confidence >= settings.threshold)).mean()
            loss = cross_entropy(logits[: len(windows)], labels) + settings.weight * masked
            yield loss, len(logits)
            get_ema_multi_avg_fn(capped_decay(settings.ema, step))(averaged, live, step)

    def _pretraining(self, head: nn.Module) -> Steps:
        windows = np.concatenate([self.data.labeled, self.data.unlabeled])
        views = Views(windows, None, _unchanged, self._perturbed)
        for clean, view, _ in self._batches(views, self.settings.batch_size):
            queries, keys = normalize(head(self.network.body(torch.cat([clean, view])))).chunk(2)
            similarity = (queries @ queries.T).diagonal_scatter((queries * keys).sum(dim=1))
            own = torch.arange(len(queries), device=self.device)
            yield cross_entropy(similarity / self.settings.temperature, own), 2 * len(clean)

    def _labeled(self, view: View) -> Iterator[list[Tensor]]:
        views = Views(self.data.labeled, self.data.targets, view)
        return self._batches(views, self.settings.batch_size)

    def _batches(self, views: Views, size: int) -> Iterator[list[Tensor]]:
        sampler = RandomSampler(views, num_samples=size * self.budget)  # more than it can take
        for batch in DataLoader(views, size, sampler=sampler):
            yield [each.to(self.device) for each in batch]

    def _rotated(self, window: Samples, least: int = 0) -> Samples:
        return window * np.complex64(1j ** self.rng.integers(least, 4))

    def _composite(self, window: Samples, least: int = 0) -> Samples:
        """Two segments in another order are a roll."""
        return np.roll(self._rotated(window, least), self.rng.integers(1, len(window)))

    def _perturbed(self, window: Samples) -> Samples:
        return self._composite(window, least=1)


def _unchanged(window: Samples) -> Samples:
    return window
