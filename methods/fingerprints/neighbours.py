"""Spread labels from capture to nearest capture (Zhou et al., 2004).

It follows a device whose fingerprint wanders with its channel, which no one cluster can.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from rffbench.datasets.types import Indices
from rffbench.methods.fingerprints.arrays import TINY, Floats, squared_distances
from rffbench.methods.fingerprints.evidence import Evidence
from rffbench.methods.fingerprints.mixture import average, estimate, focus, learn_metrics
from rffbench.methods.fingerprints.panel import Panel

_MOST_CAPTURES = 1_500  # with labels, and again without: a graph costs their square
_NEIGHBOURS = 12
_PERSISTENCE = 0.95  # of a label, at each step along the graph
_STEPS = 80
_ROUNDS = 3  # of spreading labels and learning the metric from them
_SHARPNESS = 10.0  # a vote falls as this power of the squared distance


@dataclass(frozen=True)
class Neighbours:
    """Training captures vote, the nearest most."""

    points: Floats  # (captures, features), after the metric
    spacing: Floats  # the squared distance from each to its own neighbours
    owners: Indices
    metric: Floats

    def __call__(self, values: Floats) -> Floats:
        # A capture in a crowd is near to everything, so its nearness counts for less.
        gaps = (squared_distances(values @ self.metric, self.points) + TINY) / self.spacing**0.25
        votes = np.eye(self.owners.max() + 1)[self.owners]
        return np.asarray(special.softmax(-_SHARPNESS * np.log(gaps), axis=1) @ votes)


def judge_by_neighbours(evidence: Evidence, rng: np.random.Generator) -> Panel:
    """One graph in each of several metrics, as a single wrong link can cost a whole cluster."""
    few = evidence.at_most(_MOST_CAPTURES)
    metrics = learn_metrics(few, rng)
    graphs = tuple(_learn(few, focus(few, metric)) for metric in metrics)
    return Panel(graphs, average(metrics))


def _learn(evidence: Evidence, metric: Floats) -> Neighbours:
    for _ in range(_ROUNDS):
        owners = _propagate(evidence.centres @ metric, evidence.targets, evidence.devices)
        metric = focus(evidence, estimate(evidence, np.eye(evidence.devices)[owners]).metric)
    points = evidence.centres @ metric
    return Neighbours(points, _nearest(points)[1][:, :5].mean(axis=1), owners, metric)


def _nearest(points: Floats) -> tuple[Indices, Floats]:
    """Each point's neighbours from the nearest on, and their squared distances."""
    distances = squared_distances(points, points) + TINY
    np.fill_diagonal(distances, np.inf)
    count = min(_NEIGHBOURS, len(points) - 1)
    near = np.argpartition(distances, count, axis=1)[:, :count]
    gaps = np.take_along_axis(distances, near, axis=1)
    return np.take_along_axis(near, gaps.argsort(axis=1), axis=1), np.sort(gaps, axis=1)


def _propagate(points: Floats, targets: Indices, devices: int) -> Indices:
    """The device of every point, where the first have `targets`."""
    from scipy import sparse

    nearest, gaps = _nearest(points)
    size, count = nearest.shape
    weights = (gaps[:, :1] / gaps) ** 2 / np.sqrt(np.arange(1, count + 1))
    starts = np.arange(size + 1) * count
    links = sparse.csr_array((weights.ravel(), nearest.ravel(), starts), (size, size))
    links = links + links.T

    sources = np.zeros((len(points), devices))
    sources[np.arange(len(targets)), targets] = 1 / np.bincount(targets)[targets]
    degrees, scores = links.sum(axis=1)[:, None], np.zeros_like(sources)
    for _ in range(_STEPS):
        scores = (sources + _PERSISTENCE * (links @ scores)) / degrees
    return np.concatenate([targets, scores[len(targets) :].argmax(axis=1)])
