"""How well a way of learning names labelled captures whose labels it was not given."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.types import Indices
from rffbench.methods.fingerprints.arrays import Floats
from rffbench.methods.fingerprints.evidence import Evidence, turns
from rffbench.methods.fingerprints.panel import Panel

Learner = Callable[[Evidence, np.random.Generator], Panel]

_FOLDS = 3
_MOST_CAPTURES = 1_000  # with labels, and again without


def audition(evidence: Evidence, learn: Learner, rng: np.random.Generator) -> tuple[Panel, Floats]:
    """What it learns from everything, and the share of each labelled capture's windows that it
    named right in a rehearsal: NaN for a capture that could not be tried."""
    panel, few = learn(evidence, rng), evidence.at_most(_MOST_CAPTURES)
    hits, tries = np.zeros((2, evidence.labeled))
    for rehearsal, held in rehearsals(few, panel, rng):
        tried = few.take(held, few.targets[held])
        guesses = learn(rehearsal, rng)(tried.values).argmax(axis=1)
        hits[held] += tried.pool(np.eye(few.devices)[guesses])[np.arange(len(held)), tried.targets]
        tries[held] += 1
    return panel, hits / np.where(tries, tries, np.nan)


def rehearsals(
    evidence: Evidence, panel: Panel, rng: np.random.Generator
) -> Iterator[tuple[Evidence, Indices]]:
    """Evidence that lacks some labelled captures, and which those are.

    One label a device cannot be spared. Unlabelled captures then stand in, under the names that the
    panel gave them: if those are right, they lead back to the real labels.
    """
    labeled, unlabeled = np.split(np.arange(len(evidence.sizes)), [evidence.labeled])
    for fold in range(_FOLDS):
        if evidence.labeled > evidence.devices:
            held = held_out(evidence.targets, fold, _FOLDS)
            teachers, names = labeled[~held], evidence.targets[~held]
        else:
            guesses = evidence.pool(panel(evidence.values)).argmax(axis=1)
            guesses[labeled] = evidence.targets
            applicants = np.concatenate([rng.permutation(unlabeled), labeled])
            names, first = np.unique(guesses[applicants], return_index=True)
            teachers = applicants[first]
            held = ~np.isin(labeled, teachers)
        if held.any():
            captures = np.concatenate([teachers, np.setdiff1d(unlabeled, teachers)])
            yield evidence.take(captures, names), labeled[held]


def held_out(targets: Indices, fold: int, folds: int) -> NDArray[np.bool_]:
    """Every so many of each device's captures, but never its only one."""
    return np.asarray((turns(targets) % folds == fold) & (np.bincount(targets)[targets] > 1))
