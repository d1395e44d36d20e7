"""Progress on stderr: a live bar on a terminal, and a line for each trial anywhere."""

import math
from datetime import timedelta

from rich import progress

from rffbench.bench.messages import Messages
from rffbench.bench.planning.entry import Entry
from rffbench.bench.trials.result import Result
from rffbench.bench.trials.spec import FIRST_TUNING_SEED, Trial


class TrialProgress(progress.Progress):
    def __init__(self, console: Messages) -> None:
        super().__init__(
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("elapsed,"),
            progress.TimeRemainingColumn(),
            progress.TextColumn("left"),
            console=console,
            transient=True,
            speed_estimate_period=math.inf,
            redirect_stdout=False,
            disable=not console.is_terminal,
        )
        self._task, self._trials, self._done = self.add_task(""), 0, 0
        self._say = console.say

    def expect(self, trials: int) -> None:
        """So many more, at most."""
        self._trials = self._done + trials
        self.tasks[0].total = self._trials  # `update` would forget the speed so far

    def under_way(self, trials: float) -> None:
        self.update(self._task, completed=self._done + trials)

    def ended(self, entry: Entry, trial: Trial, result: Result) -> None:
        if result.outcome == "finished":
            outcome = f"{result.metrics[entry.facts['score'] + '_accuracy']:.1f}%"
        else:
            outcome = f"{result.outcome} {result.cause}".strip()
        seed = f"seed {trial.seed}"
        if trial.tunes:
            seed = f"tuning seed {trial.seed - FIRST_TUNING_SEED}"
        self.count(f"{entry.name}, {seed}: {outcome}")

    def count(self, what: str) -> None:
        """One more is done."""
        self._done += 1
        left = self.tasks[0].time_remaining if self._done < self._trials else None
        estimate = f" (about {timedelta(seconds=left)} left)" if left else ""
        self._say(f"[{self._done}/{self._trials}] {what}{estimate}")
