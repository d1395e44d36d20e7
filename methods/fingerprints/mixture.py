"""Student-t clusters of one shared shape, fitted by EM to labelled and unlabelled captures.

The first clusters are the devices'. Others are free: they take in strangers, or a device's other
channels, which would otherwise drag a device's mean and stretch the shape.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from rffbench.methods.fingerprints.arrays import TINY, Floats, squared_distances
from rffbench.methods.fingerprints.evidence import Evidence
from rffbench.methods.fingerprints.panel import Panel

_TAILS = 5.0  # degrees of freedom
_STEPS = 20
_RESTARTS = 5
_METRIC_CAPTURES = 2_000  # with labels, and again without
_SPARE_CLUSTERS = 4
_CANDIDATES = 64  # captures from which a free cluster may start
_LEAST_RELEVANCE = 0.01
_STRAYED = 6.0  # standard deviations


@dataclass(frozen=True)
class Clusters:
    means: Floats  # (clusters, features)
    metric: Floats  # (features, features): distances are Euclidean after multiplying by it

    def __call__(self, values: Floats) -> Floats:
        """The probability of each cluster, were all as common."""
        return np.asarray(special.softmax(self.density(self.distances(values)), axis=1))

    def distances(self, values: Floats) -> Floats:
        return squared_distances(values @ self.metric, self.means @ self.metric)

    def density(self, distances: Floats) -> Floats:
        """Its logarithm, but for a constant."""
        return np.asarray(-(_TAILS + len(self.metric)) / 2 * np.log1p(distances / _TAILS))


class Refined(NamedTuple):
    clusters: Clusters
    sizes: Floats  # in captures
    merit: float  # the log-likelihood, less what BIC charges for the means


def judge_by_clusters(evidence: Evidence, rng: np.random.Generator) -> Panel:
    """For fingerprints that scatter about one point a device."""
    clusters = _learn_mixture(evidence, average(learn_metrics(evidence, rng)), rng)
    return Panel((clusters,), clusters.metric)


def refine(evidence: Evidence, start: Clusters) -> Refined:
    """EM. Each cluster's share of the unlabelled captures is learned, as they may be uneven."""
    labeled, (count, features) = evidence.labeled, start.means.shape
    members = start(evidence.centres)
    members[:labeled] = np.eye(count)[evidence.targets]
    trust: Floats | float = 1.0
    for _ in range(_STEPS):
        clusters = estimate(evidence, members, trust)
        distances = clusters.distances(evidence.values)
        trust = (_TAILS + features) / (_TAILS + distances)
        density = evidence.pool(clusters.density(distances)) + np.linalg.slogdet(clusters.metric)[1]
        shares = (members[labeled:].sum(axis=0) + 1) / (evidence.unlabeled + count)
        joint = density[labeled:] + np.log(shares)
        members[labeled:] = special.softmax(joint, axis=1) if len(joint) else joint
    likelihood = np.logaddexp.reduce(joint, axis=1).sum()
    likelihood += density[np.arange(labeled), evidence.targets].sum()
    charge = count * features / 2 * np.log(len(members))
    return Refined(clusters, members.sum(axis=0), likelihood - charge)


def estimate(evidence: Evidence, members: Floats, trust: Floats | float = 1.0) -> Clusters:
    """From each capture's membership of each cluster, and each window's weight in it."""
    values, weights = evidence.values, evidence.spread(members) * trust
    features, totals = values.shape[1], weights.sum(axis=0)[:, None] + TINY
    means = weights.T @ values / totals
    weighted = values * np.sqrt(weights.sum(axis=1, keepdims=True))
    scatter = (weighted.T @ weighted - (totals * means).T @ means) / totals.sum()
    if len(values) <= len(means):  # a window a cluster says nothing of their shape
        return Clusters(means, np.eye(features))

    # Few captures cannot tell how many features move together, so lean towards independence.
    lean = min(0.9, 2 * (features / (features + len(members))) ** 2)
    shape = (1 - lean) * scatter + lean * np.diag(scatter.diagonal()) + 1e-6 * np.eye(features)
    metric = np.linalg.inv(np.linalg.cholesky(shape)).T
    typical = np.sum(metric * (scatter @ metric)) / features
    return Clusters(means, metric / np.sqrt(max(typical, 1e-3)))


def learn_metrics(evidence: Evidence, rng: np.random.Generator) -> list[Floats]:
    """Metrics in which a device's captures lie close, found even with one label a device.

    With more clusters than devices, few clusters hold two, so their shape is a device's. Each
    metric is from another random start.
    """
    evidence = evidence.at_most(_METRIC_CAPTURES)
    free = min(evidence.devices + _SPARE_CLUSTERS, evidence.unlabeled // 4)
    # Features that move together are the first guess at what tells devices apart.
    guess, metrics = 2 * focus(evidence, np.eye(evidence.values.shape[1])), []
    for _ in range(_RESTARTS if free else 1):
        seeds = evidence.centres[evidence.labeled + rng.permutation(evidence.unlabeled)[:free]]
        start = Clusters(np.vstack([evidence.labeled_means, seeds]), guess)
        metrics.append(refine(evidence, start).clusters.metric)
    return metrics


def average(metrics: list[Floats]) -> Floats:
    """The metric whose squared distances are the mean of theirs."""
    squared: Floats = np.mean([metric @ metric.T for metric in metrics], axis=0)
    return np.asarray(np.linalg.cholesky(squared))


def focus(evidence: Evidence, metric: Floats) -> Floats:
    """Shrink the directions of noise, in which all captures vary no more than one device's."""
    variances, directions = _principal(evidence, metric)
    return np.asarray(metric @ directions * np.sqrt(_relevance(variances)))


def _learn_mixture(evidence: Evidence, metric: Floats, rng: np.random.Generator) -> Clusters:
    """The devices' clusters, fitted beside as many free ones as pay for themselves."""
    anchors, devices = evidence.labeled_means, evidence.devices
    focused = focus(evidence, metric)
    best = refine(evidence, Clusters(anchors, focused))
    for _ in range(min(devices + _SPARE_CLUSTERS, evidence.unlabeled // 4, 8)):
        known = Clusters(np.vstack([anchors, best.clusters.means[devices:]]), focused)
        start = Clusters(np.vstack([known.means, _least_explained(evidence, known, rng)]), focused)
        if (grown := refine(evidence, start)).merit <= best.merit:
            break
        best = grown

    means, labels = best.clusters.means[:devices], np.bincount(evidence.targets)
    strayed = _strayed(evidence, means, metric)
    kept = Clusters(np.where(strayed[:, None], anchors, means), best.clusters.metric)
    return _denoise(evidence, kept, np.where(strayed, labels, best.sizes[:devices]))


def _strayed(evidence: Evidence, means: Floats, metric: Floats) -> NDArray[np.bool_]:
    """A cluster that has left its own labels behind has found some other device."""
    anchors, targets, focused = evidence.labeled_means, evidence.targets, focus(evidence, metric)
    labels, relevance = np.bincount(targets), _relevance(_principal(evidence, metric)[0])
    gaps = labels * np.sum(((means - anchors) @ focused) ** 2, axis=1)
    # Labels that disagree, as after a deep fade, say less about where their device lies.
    misses = np.sum(((evidence.centres[: len(targets)] - anchors[targets]) @ focused) ** 2, axis=1)
    doubt = np.bincount(targets, misses) / np.maximum(labels - 1, 1) / relevance.sum()
    limit = relevance.sum() + _STRAYED * np.sqrt(2 * relevance @ relevance)
    return np.asarray(gaps > limit * np.maximum(doubt, 1))


def _denoise(evidence: Evidence, clusters: Clusters, sizes: Floats) -> Clusters:
    """Draw the means together, the more so the fewer captures each rests on, and most along the
    directions in which devices hardly differ."""
    variances, directions = _principal(evidence, clusters.metric)
    metric, centre = clusters.metric @ directions, clusters.means.mean(axis=0)
    signal = np.outer(sizes, np.maximum(variances - 1, _LEAST_RELEVANCE))
    placed = (clusters.means - centre) @ metric * signal / (signal + 1)
    return Clusters(centre + placed @ np.linalg.inv(metric), metric)


def _least_explained(evidence: Evidence, known: Clusters, rng: np.random.Generator) -> Floats:
    """The unlabelled capture that, as a new cluster, would bring the others nearest to one."""
    centres = evidence.centres[evidence.labeled :]
    candidates = Clusters(rng.permutation(centres)[:_CANDIDATES], known.metric)
    nearest = known.distances(centres).min(axis=1, keepdims=True)
    gains = np.clip(nearest - candidates.distances(centres), 0, 4 * np.median(nearest))
    return np.asarray(candidates.means[gains.sum(axis=0).argmax()])


def _principal(evidence: Evidence, metric: Floats) -> tuple[Floats, Floats]:
    variances, directions = np.linalg.eigh(metric.T @ np.cov(evidence.values.T) @ metric)
    return variances, directions


def _relevance(variances: Floats) -> Floats:
    """Wiener's gain, where noise has a variance of 1."""
    return np.asarray(np.maximum(1 - 1 / np.maximum(variances, 1), _LEAST_RELEVANCE))
