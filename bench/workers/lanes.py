"""Several trials on one GPU at once, each with the result that it would have alone.

Processes only take turns on a GPU, but the streams of one process overlap. So each trial gets a
stream and random generators of its own, and after a few steps it lets the next one queue some.
"""

from collections import deque
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import torch
from greenlet import getcurrent, greenlet

from rffbench.bench.trials.fitting import Job, Progress
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.spec import Trial
from rffbench.methods.network_method import NetworkMethod
from rffbench.methods.training.replay import is_replayable

MOST_LANES = 8
_STEPS_A_TURN = 4


def can_share(trial: Trial) -> bool:
    """Any other trial keeps a core busy, and is better off in a process of its own."""
    cell = trial.cell
    if cell.device != "cuda" or not cell.backbone:
        return False
    method, backbone = cell.method.build(), cell.backbone.build()
    return isinstance(method, NetworkMethod) and is_replayable(method) and is_replayable(backbone)


def run_together(
    job: Job, trials: Sequence[Trial], device: str, progress: Progress
) -> list[Result]:
    """`progress` hears the sum of their shares."""
    if device.startswith("cuda"):
        torch.cuda.set_device(device)  # or each turn would end on the first GPU
    lanes = [_Lane(partial(job, trial, device), device, n) for n, trial in enumerate(trials)]
    waiting = deque(lanes)
    while waiting:
        lane = next((each for each in waiting if each.needs_work()), waiting[0])
        waiting.remove(lane)
        if lane.take_turn():
            waiting.append(lane)
        progress(sum(each.share for each in lanes))
    return [lane.result for lane in lanes]


class _Lane:
    result: Result

    def __init__(self, work: Callable[[Progress], Result], device: str, number: int) -> None:
        self.share, self._steps = 0.0, 0
        self._greenlet, self._scheduler = greenlet(partial(work, self._stepped)), getcurrent()
        self._backend, self._stream = torch.get_device_module(device), _stream(device, number)
        self._turns: deque[Any] = deque(maxlen=2)  # an event at the end of each
        self._host_generator = torch.get_rng_state()
        self._generator = torch.Generator(device)

    def needs_work(self) -> bool:
        """The device has come to its last turn's steps."""
        return not self._turns or self._turns[0].query()

    def take_turn(self) -> bool:
        """Say whether it needs another."""
        if self._turns:
            self._turns[0].synchronize()
        if (device := self._generator.device).type == "cuda":
            torch.cuda.default_generators[device.index].graphsafe_set_state(self._generator)
        torch.set_rng_state(self._host_generator)
        with self._backend.stream(self._stream):
            self.result = self._greenlet.switch()
            self._turns.append(self._backend.Event())
            self._turns[-1].record()
        self._host_generator = torch.get_rng_state()
        return not self._greenlet.dead

    def _stepped(self, share: float) -> None:
        self.share, self._steps = share, self._steps + 1
        if not self._steps % _STEPS_A_TURN:
            self._scheduler.switch()


@cache
def _stream(device: str, _number: int) -> Any:
    """They are used again, as torch keeps a workspace for each that it has seen."""
    return torch.get_device_module(device).Stream(device=device) if device != "cpu" else None
