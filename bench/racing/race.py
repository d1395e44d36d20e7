"""Train the same trials our way and the textbook's, and time the training alone."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from rffbench.bench.errors import TrainingError
from rffbench.bench.racing.textbook import Textbook
from rffbench.bench.racing.textbook_network import ResNet
from rffbench.bench.trials.data import Windows, fetch_scored, open_dataset, split_for, training_data
from rffbench.bench.trials.fitting import Progress, fit_method, job
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.spec import Cell, Trial
from rffbench.bench.workers.pool import Pool
from rffbench.datasets.types import TrainingData

_WARM_UP_WINDOWS, _TEST_CAPTURES = 1_000, 100


@dataclass(frozen=True)
class Heat(Trial):
    """A trial with its data made beforehand."""

    data: TrainingData
    test: Windows

    @classmethod
    def prepare(cls, cell: Cell, seed: int) -> "Heat":
        dataset = open_dataset(cell)
        split = split_for(dataset, Trial(replace(cell, scored=_TEST_CAPTURES), seed))
        data, _ = training_data(dataset, split, seed)
        return cls(cell, seed, data, fetch_scored(dataset, split.test, seed))

    def accuracy(self, probabilities: NDArray[np.float32]) -> float:
        return 100 * float(np.mean(probabilities.argmax(axis=1) == self.test.owners))


def race(cell: Cell, rounds: list[range], pool: Pool, device: str) -> Iterator[dict[str, Any]]:
    """A row for each seed. A round's seeds run at once our way, and then one by one."""
    for number, seeds in enumerate(rounds):
        heats = [Heat.prepare(cell, seed) for seed in seeds]
        if not number:  # neither side is timed starting its processes or choosing its kernels
            brief = [replace(each, cell=replace(cell, budget=_WARM_UP_WINDOWS)) for each in heats]
            _ours(brief, pool)
            _textbook(brief[0], device)
        results = _ours(heats, pool)
        began = min(result.training_began for result in results)
        seconds = max(each.training_began + each.metrics["seconds"] for each in results) - began
        rates = {
            f"{name}_a_second": sum(result.metrics[name] for result in results) / seconds
            for name in ("windows", "forward_windows")
        }
        for heat, result in zip(heats, results, strict=True):
            yield rates | {"accuracy": result.metrics["accuracy"]} | _textbook(heat, device)


def _ours(heats: list[Heat], pool: Pool) -> list[Result]:
    results = {heat.seed: result for heat, result in pool.run(heats, job=_train)}
    for result in results.values():
        if result.outcome != "finished":
            raise TrainingError(f"a trial {result.outcome} {result.cause}".strip())
    return [results[heat.seed] for heat in heats]


@job
def _train(heat: Heat, device: str, progress: Progress) -> Result:
    fit, result = fit_method(heat, heat.data, device, progress)
    if fit.classifier:
        result.metrics["accuracy"] = heat.accuracy(fit.classifier(heat.test.samples))
    return result


def _textbook(heat: Heat, device: str) -> dict[str, float]:
    cell = heat.cell
    assert cell.backbone
    assert cell.budget
    torch.manual_seed(heat.seed)
    clock = time.perf_counter()
    network = ResNet(cell.backbone.settings["width"], heat.data.devices).to(device)
    textbook = Textbook(cell.method.build(), network, heat.data, cell.budget, heat.seed)
    getattr(textbook, cell.method.name)()
    network.head.bias[0].item()  # waits for its GPU
    rate = textbook.windows / (time.perf_counter() - clock)
    accuracy = heat.accuracy(textbook.probabilities(heat.test.samples).cpu().numpy())
    return {"textbook_windows_a_second": rate, "textbook_accuracy": accuracy}
