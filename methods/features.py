"""Classical fingerprints into a linear classifier: what can be had with no network."""

import warnings
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np
from scipy import special

from rffbench.datasets.types import TrainingData
from rffbench.methods.fingerprints.arrays import Floats
from rffbench.methods.fingerprints.classical import statistics_for
from rffbench.methods.fingerprints.evidence import Evidence, Selection
from rffbench.methods.fingerprints.mixture import estimate
from rffbench.methods.fingerprints.panel import FingerprintClassifier, Panel
from rffbench.methods.method import Context, Fit, Method


@dataclass(frozen=True)
class Linear:
    weights: Floats  # (features, devices)
    bias: Floats

    def __call__(self, values: Floats) -> Floats:
        return np.asarray(special.softmax(values @ self.weights + self.bias, axis=1))


@dataclass(frozen=True, kw_only=True)
class Features(Method):
    """Classical fingerprints into a linear classifier of scikit-learn."""

    classifier: Literal["lda", "logistic"] = field(
        default="lda", metadata={"help": "With one window a device it is always logistic"}
    )
    shrinkage: float = field(
        default=0.2, metadata={"help": "Of LDA's covariance", "gt": 0, "le": 1}
    )
    c: float = field(default=1.0, metadata={"help": "Of logistic: 1 / its penalty", "gt": 0})

    space: ClassVar[dict[str, object]] = {
        "classifier": ["lda", "logistic"],
        "shrinkage": {"low": 0.01, "high": 1.0, "log": True},
        "c": {"low": 0.01, "high": 100.0, "log": True},
    }

    def fit(self, data: TrainingData, context: Context) -> Fit:
        selection = Selection.draw(data, np.random.default_rng(context.seed), unlabeled=False)
        measurer, evidence = selection.measure(statistics_for(selection.typical))
        return Fit(classifier=FingerprintClassifier(measurer, self.judge(evidence)))

    def judge(self, evidence: Evidence) -> Panel:
        """From the labelled captures alone."""
        labeled = evidence.take(np.arange(evidence.labeled), evidence.targets)
        metric = estimate(labeled, np.eye(labeled.devices)[labeled.targets]).metric
        return Panel((self._learn(labeled),), metric)

    def _learn(self, evidence: Evidence) -> Linear:
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
        from sklearn.linear_model import LogisticRegression

        devices, targets = evidence.devices, np.repeat(evidence.targets, evidence.sizes)
        if self.classifier == "lda" and len(targets) > devices:
            model = LinearDiscriminantAnalysis("lsqr", self.shrinkage, [1 / devices] * devices)
        else:
            model = LogisticRegression(alpha=1 / self.c, class_weight="balanced", max_iter=1000)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # that some device has few windows
            model.fit(evidence.values, targets)
        # For two devices there is one row: the second's odds against the first.
        absent = devices - len(model.coef_)
        weights = np.pad(model.coef_, ((absent, 0), (0, 0))).T.copy()
        return Linear(weights, np.pad(model.intercept_, (absent, 0)))
