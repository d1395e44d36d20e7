"""Audition the cheap methods and a network on the training data, and let the best vote."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from rffbench.datasets.types import Samples, TrainingData
from rffbench.methods.augmented import Augmented
from rffbench.methods.demodfit import Demodfit
from rffbench.methods.features import Features
from rffbench.methods.fingerprints.arrays import Floats
from rffbench.methods.fingerprints.audition import Learner, audition, held_out
from rffbench.methods.fingerprints.classical import statistics_for
from rffbench.methods.fingerprints.evidence import Extractor, Selection
from rffbench.methods.fingerprints.mixture import judge_by_clusters
from rffbench.methods.fingerprints.neighbours import judge_by_neighbours
from rffbench.methods.fingerprints.panel import FingerprintClassifier
from rffbench.methods.method import Classifier, Context, Fit, Method, Probabilities, Unsuited

_NETWORK = Augmented()
_NETWORK_FOLDS = 5  # it trains once, without the first
_HEAD_START = 2.0  # captures, of the receiver over the statistics and of both over the network
_UNBEATABLE = 0.98  # a held-out accuracy that leaves a network too little to gain
_LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Committee:
    """A weighted vote. Its first member works on fingerprints, which place a stranger too."""

    leader: FingerprintClassifier
    others: tuple[Classifier, ...]
    weights: tuple[float, ...]

    def __call__(self, windows: Samples) -> Probabilities:
        return self.examine(windows)[0]

    def examine(self, windows: Samples) -> tuple[Probabilities, NDArray[np.float32]]:
        vote, places = self.leader.examine(windows)
        votes = [vote, *(member(windows) for member in self.others)]
        return np.average(votes, axis=0, weights=self.weights).astype(np.float32), places


class Candidate(NamedTuple):
    classifier: FingerprintClassifier
    hits: Floats  # for each labelled capture: the share named right, or NaN if it was never tried
    merit: float  # in captures named right


@dataclass(frozen=True, kw_only=True)
class Auto(Method):
    """Picks among demodfit, classical fingerprints and a network, from the training data alone."""

    network_windows: int = field(
        default=30_000,
        metadata={"help": "The most of the budget that a network gets; 0 for none", "ge": 0},
    )

    space: ClassVar[dict[str, object]] = {"network_windows": [0, 10_000, 30_000]}
    uses_backbone: ClassVar[bool] = True
    uses_unlabeled = True

    def fit(self, data: TrainingData, context: Context) -> Fit:
        rng = np.random.default_rng(context.seed)
        selection = Selection.draw(data, rng)
        candidates = list(_candidates(selection, rng))
        candidates.sort(key=lambda candidate: -candidate.merit)
        leader = candidates[0]
        rivals: list[tuple[Classifier, float]] = [
            (candidate.classifier, candidate.merit - leader.merit) for candidate in candidates[1:]
        ]

        network, lead = self._audition_network(selection, leader.hits, context)
        if network.classifier:
            rivals.append((network.classifier, lead - _HEAD_START))
        own, *shares = special.softmax([0, *(lead for _, lead in rivals)]).tolist()
        seated = [(r, w) for (r, _), w in zip(rivals, shares, strict=True) if w >= _LEAST_WEIGHT]
        committee = Committee(
            leader.classifier, tuple(r for r, _ in seated), (own, *(w for _, w in seated))
        )
        context.progress(1.0)
        return replace(network, classifier=committee, engaged=bool(selection.unlabeled))

    def _audition_network(
        self, selection: Selection, hits: Floats, context: Context
    ) -> tuple[Fit, float]:
        """A network that never saw some labelled captures, and how many more of them it names than
        the leader did. With one label a device nothing could vouch for one, so none is trained."""
        data, targets = selection.data, selection.targets
        held = np.flatnonzero(held_out(targets, 0, _NETWORK_FOLDS) & ~np.isnan(hits))
        budget = min(self.network_windows, context.budget or self.network_windows)
        pointless = not len(held) or np.nanmean(hits) >= _UNBEATABLE
        if pointless or not budget or _NETWORK.objection(data.signal):
            return Fit(classifier=None), 0.0

        captures = [selection.labeled[capture] for capture in held]
        numbers = data.labeled_captures
        kept = ~np.isin(numbers, numbers[np.concatenate(captures)])
        rest = replace(
            data,
            labeled=data.labeled[kept],
            targets=data.targets[kept],
            labeled_captures=numbers[kept],
        )
        fit = _NETWORK.fit(rest, replace(context, budget=budget))
        if not fit.classifier:
            return fit, 0.0
        rows, sizes = np.concatenate(captures), np.array([len(rows) for rows in captures])
        right = fit.classifier(data.labeled[rows]).argmax(axis=1) == data.targets[rows]
        return fit, float(np.sum(right / np.repeat(sizes, sizes)) - hits[held].sum())


def _candidates(selection: Selection, rng: np.random.Generator) -> Iterator[Candidate]:
    """The cheap methods, each learned from everything and auditioned."""

    def enter(extractor: Extractor, *learners: Learner, start: float = 0.0) -> Iterator[Candidate]:
        measurer, evidence = selection.measure(extractor)
        for learn in learners:
            panel, hits = audition(evidence, learn, rng)
            merit = start + float(np.nansum(hits))
            yield Candidate(FingerprintClassifier(measurer, panel), hits, merit)

    learners: list[Learner] = [judge_by_neighbours, judge_by_clusters]
    if len(selection.labeled) > selection.data.devices:  # one label gives a line nothing to fit
        learners.append(lambda evidence, _rng: Features().judge(evidence))
    yield from enter(statistics_for(selection.typical), *learners)
    try:
        receiver = Demodfit().receiver(selection)
    except Unsuited:
        return
    yield from enter(receiver, judge_by_clusters, start=_HEAD_START)
