"""Does something that is no fingerprint name the device by itself?"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from rffbench.datasets.dataset import Dataset
from rffbench.datasets.types import Indices, Samples

_LEVEL, _LEAST_GAIN = 0.01, 0.2  # to be marked: p, and the share of the way from chance to perfect


def carrier_offset(windows: Samples) -> float:
    """The centre of the spectrum, in cycles a sample."""
    return float(np.angle(np.vdot(windows[..., :-1], windows[..., 1:])) / (2 * np.pi))


def shortcuts(
    dataset: Dataset, captures: Indices, measured: dict[str, NDArray[Any]]
) -> Iterator[dict[str, Any]]:
    """For each cue that varies: the accuracy of a decision tree on it alone, on held-out captures.

    `measured` has a value for each of `captures`. The dataset's columns are cues too.
    """
    owners, chance = dataset.owners[captures], 1 / len(dataset.devices)
    folds = min(5, int(np.bincount(owners).max()))
    columns = {f"column {name}": values[captures] for name, values in dataset.columns.items()}
    for name, values in (measured | columns).items():
        distinct, codes = np.unique(values, return_inverse=True)
        is_a_name = values.dtype.kind == "U" and len(distinct) > len(values) / 2
        if len(distinct) < 2 or folds < 2 or is_a_name:
            continue
        cue = codes if values.dtype.kind == "U" else np.nan_to_num(values)
        tree = DecisionTreeClassifier(
            class_weight="balanced", max_leaf_nodes=4 * len(dataset.devices), random_state=0
        )
        with warnings.catch_warnings(action="ignore"):  # of devices with fewer captures than folds
            parts = StratifiedKFold(folds, shuffle=True, random_state=0)
            accuracy = balanced_accuracy_score(
                owners, cross_val_predict(tree, cue[:, None], owners, cv=parts)
            )
        p = stats.binomtest(round(accuracy * len(owners)), len(owners), chance, "greater").pvalue
        predicts = p < _LEVEL and accuracy - chance > _LEAST_GAIN * (1 - chance)
        yield {
            "cue": name,
            "accuracy": 100 * accuracy,
            "chance": 100 * chance,
            "predicts": bool(predicts),
        }
