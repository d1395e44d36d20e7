"""Demodulate each window, fit its distortion, and classify the coefficients."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np

from rffbench.datasets.types import Modulation, TrainingData
from rffbench.methods.fingerprints.evidence import Extractor, Selection
from rffbench.methods.fingerprints.mixture import judge_by_clusters
from rffbench.methods.fingerprints.panel import FingerprintClassifier
from rffbench.methods.method import Context, Fit, Method
from rffbench.methods.receivers import acquisition, multicarrier


@dataclass(frozen=True, kw_only=True)
class Demodfit(Method):
    """A blind receiver for PSK and QAM, whose fit of each window's distortion names the device."""

    modulation: Literal[Modulation, "64qam"] | None = field(
        default=None, metadata={"help": "If you know it, and the dataset does not say"}
    )
    oversampling: float | None = field(
        default=None, metadata={"help": "Samples a symbol, if you know it", "ge": 2}
    )
    rolloff: float | None = field(
        default=None, metadata={"help": "Of the pulse, if you know it", "gt": 0, "le": 1}
    )
    knots: int = field(default=10, metadata={"help": "Of the amplifier's curve", "ge": 2, "le": 32})

    space: ClassVar[dict[str, object]] = {"knots": {"low": 4, "high": 16}}
    uses_unlabeled = True

    def fit(self, data: TrainingData, context: Context) -> Fit:
        rng = np.random.default_rng(context.seed)
        selection = Selection.draw(data, rng)
        measurer, evidence = selection.measure(self.receiver(selection))
        classifier = FingerprintClassifier(measurer, judge_by_clusters(evidence, rng))
        return Fit(classifier=classifier, engaged=evidence.unlabeled > 0)

    def receiver(self, selection: Selection) -> Extractor:
        """Raises `Unsuited` if the training windows cannot be demodulated."""
        signal = selection.data.signal
        modulation = self.modulation or signal.modulation
        if signal.kind == "grid":
            return multicarrier.acquire(selection.typical, modulation)
        return acquisition.acquire(
            selection.typical,
            knots=self.knots,
            modulation=modulation,
            rate=self.oversampling and 1 / self.oversampling,
            rolloff=self.rolloff,
        )
