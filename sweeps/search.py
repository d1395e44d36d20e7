"""Tune with Optuna, in rounds.

A search is a function of the accuracies that it is told, and of nothing else. So it resumes by
being played again from its start, on stored trials, and no kill can leave it in a half-told state.
"""

import random
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import product
from statistics import fmean
from typing import Any, Literal

import optuna
from optuna import distributions, pruners, samplers
from optuna.trial import FrozenTrial, TrialState

from rffbench.sweeps.space import Dimension, Search, Settings

ROUND = 4  # candidates that are drawn, and then judged, together

State = Literal["running", "complete", "pruned", "failed"]
_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


@dataclass
class Candidate:
    number: int
    settings: Settings
    accuracies: list[float] = field(default_factory=list)  # on validation, one a seed
    state: State = "running"
    links: dict[str, Any] = field(default_factory=dict)  # the caller's, kept with it

    @property
    def value(self) -> float | None:
        return fmean(self.accuracies) if self.accuracies and self.state != "failed" else None


class Tuner:
    """One cell's study. A candidate depends only on those before it, so a longer search extends a
    shorter one."""

    def __init__(self, search: Search) -> None:
        self.search = search
        self.candidates: list[Candidate] = []
        self._round: list[tuple[Candidate, optuna.Trial]] = []
        self._stored: list[FrozenTrial] = []
        self._grid = _grid_points(search) if search.sampler == "grid" else None
        self._study = optuna.create_study(
            direction="maximize",
            sampler=samplers.TPESampler(seed=0, n_startup_trials=ROUND)
            if search.sampler == "tpe"
            else samplers.RandomSampler(seed=0),
            pruner=pruners.MedianPruner(n_startup_trials=2),
        )

    @property
    def running(self) -> list[Candidate]:
        return [candidate for candidate, _ in self._round if candidate.state == "running"]

    @property
    def trials_left(self) -> int:
        """If nothing more is pruned."""
        unasked = self.search.candidates - len(self.candidates)
        begun = sum(len(candidate.accuracies) for candidate in self.running)
        return (unasked + len(self.running)) * self.search.seeds - begun

    @property
    def winner(self) -> Candidate:
        """The best on every seed. A tie goes to the earlier one, and so to the defaults."""
        complete = [candidate for candidate in self.candidates if candidate.state == "complete"]
        return max(complete, key=lambda each: fmean(each.accuracies), default=self.candidates[0])

    def begin_round(self) -> None:
        for _ in range(min(ROUND, self.search.candidates - len(self.candidates))):
            self._round.append(self._ask())
            self.candidates.append(self._round[-1][0])

    def report(self, candidate: Candidate, accuracy: float | None) -> None:
        """Its next seed's accuracy, or None if it cannot be trained."""
        if accuracy is None:
            candidate.state = "failed"
            return
        _, trial = self._round[candidate.number % ROUND]
        candidate.accuracies.append(accuracy)
        trial.report(fmean(candidate.accuracies), len(candidate.accuracies))
        if len(candidate.accuracies) == self.search.seeds:
            candidate.state = "complete"
        elif self.search.prune and trial.should_prune():
            candidate.state = "pruned"

    def end_round(self) -> None:
        """Only now does Optuna hear of them, so pruning compares with earlier rounds alone."""
        for candidate, trial in self._round:
            value = candidate.value if candidate.state == "complete" else None
            self._study.tell(trial, value, _STATES[candidate.state])
        self._round.clear()

    def stored_form(self) -> list[FrozenTrial]:
        """The candidates as a stored study holds them."""
        self._stored += map(self._frozen, self.candidates[len(self._stored) :])
        return self._stored

    def importances(self) -> dict[str, float]:
        """Each setting's share of the differences among the complete candidates, if they differ."""
        complete = [each for each in self.candidates if each.state == "complete"]
        inside = [each for each in complete if self._inside(each.settings) == each.settings]
        if len({candidate.value for candidate in inside}) < 3:
            return {}
        study = optuna.create_study(direction="maximize")
        study.add_trials(map(self._frozen, inside))
        with warnings.catch_warnings(action="ignore"):
            evaluator = optuna.importance.FanovaImportanceEvaluator(seed=0)
            shares = optuna.importance.get_param_importances(study, evaluator=evaluator)
        return {key: float(share) for key, share in shares.items()}

    def _frozen(self, candidate: Candidate) -> FrozenTrial:
        settings, accuracies = self._inside(candidate.settings), candidate.accuracies
        return optuna.trial.create_trial(
            state=_STATES[candidate.state],
            value=candidate.value,
            params=settings,
            distributions=self._distributions(settings),
            user_attrs=candidate.links,
            intermediate_values={n: fmean(accuracies[:n]) for n in range(1, len(accuracies) + 1)},
        )

    def _ask(self) -> tuple[Candidate, optuna.Trial]:
        number, space = len(self.candidates), self.search.space
        chosen = next(self._grid) if number and self._grid else {}
        if chosen := chosen if number else self.search.defaults:
            self._study.enqueue_trial(self._inside(chosen))
        trial = self._study.ask(self._distributions(self._inside(chosen) if chosen else space))
        drawn = {key: space[key].tidy(value) for key, value in trial.params.items()}
        return Candidate(number, chosen or drawn), trial

    def _inside(self, settings: Settings) -> Settings:
        """A default may lie outside of an experiment's space, and Optuna cannot hold that."""
        return {key: value for key, value in settings.items() if value in self.search.space[key]}

    def _distributions(self, keys: dict[str, Any]) -> dict[str, distributions.BaseDistribution]:
        return {key: _distribution(self.search.space[key]) for key in keys}


Evaluate = Callable[[list[tuple[Tuner, Candidate]], int], list[float | None]]


def tune(tuners: list[Tuner], evaluate: Evaluate, after_round: Callable[[], None]) -> None:
    """All studies advance together, a seed at a time, to give the workers enough to do.

    `evaluate(candidates, n)` gives their validation accuracies on the nth seed.
    """
    while any(tuner.trials_left for tuner in tuners):
        for tuner in tuners:
            tuner.begin_round()
        seed = 0
        while batch := [(tuner, candidate) for tuner in tuners for candidate in tuner.running]:
            for (tuner, candidate), accuracy in zip(batch, evaluate(batch, seed), strict=True):
                tuner.report(candidate, accuracy)
            seed += 1
        for tuner in tuners:
            tuner.end_round()
        after_round()


def _distribution(dimension: Dimension) -> distributions.BaseDistribution:
    if dimension.choices:
        return distributions.CategoricalDistribution(dimension.choices)
    if isinstance(dimension.low, int):
        return distributions.IntDistribution(dimension.low, int(dimension.high), dimension.log)
    return distributions.FloatDistribution(dimension.low, dimension.high, dimension.log)


def _grid_points(search: Search) -> Iterator[Settings]:
    """All but the defaults, shuffled, so that a part of the grid still spans it."""
    points = list(product(*(dimension.grid for dimension in search.space.values())))
    random.Random(0).shuffle(points)
    settings = (dict(zip(search.space, point, strict=True)) for point in points)
    return (point for point in settings if point != search.defaults)
