"""Foretell a trial's time from its first seconds. No result comes of it."""

import time
from collections.abc import Callable

from rffbench.bench.trials.result import Result
from rffbench.bench.trials.run import run_trial
from rffbench.bench.trials.spec import Trial

_ENOUGH = 3.0  # seconds of training, of which the first half warms up
_UNTIMED_STEPS = 3  # on a shared GPU, the other trials set themselves up before the next ends


class _Timed(BaseException):
    """Passes the handler that turns a method's errors into a crash."""


def time_trial(trial: Trial, device: str, progress: Callable[[float], object]) -> Result:
    """Only its metric `seconds` means anything."""
    steps: list[tuple[float, float]] = []  # the clock, and the share that was done

    def watch(share: float) -> None:
        progress(share)  # the other trials on a GPU get their turns in it
        steps.append((now := time.perf_counter(), share))
        if len(steps) > _UNTIMED_STEPS and now - steps[_UNTIMED_STEPS][0] > _ENOUGH:
            then, earlier = steps[(_UNTIMED_STEPS + len(steps) - 1) // 2]
            if share > earlier:
                raise _Timed((now - then) / (share - earlier))

    try:
        return run_trial(trial, device, watch)
    except _Timed as timed:
        return Result(outcome="finished", metrics={"seconds": timed.args[0]})
