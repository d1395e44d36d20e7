"""Our best network. It learns from what `demodfit`'s receiver cannot rebuild of a window."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from rffbench.datasets.types import Samples, Signal, TrainingData
from rffbench.methods.augmentations.augmenter import Augmentation
from rffbench.methods.demodfit import Demodfit
from rffbench.methods.fingerprints.evidence import Selection
from rffbench.methods.freematch import FreeMatch
from rffbench.methods.method import Context, Fit, Probabilities
from rffbench.methods.receivers.profile import ErrorProfile
from rffbench.methods.receivers.single_carrier import SingleCarrier
from rffbench.methods.training.network import NetworkClassifier


@dataclass(frozen=True)
class ProfileClassifier:
    profile: ErrorProfile
    network: NetworkClassifier

    def __call__(self, windows: Samples) -> Probabilities:
        return self.examine(windows)[0]

    def examine(self, windows: Samples) -> tuple[Probabilities, NDArray[np.float32]]:
        return self.network.examine(self.profile(windows))


@dataclass(frozen=True, kw_only=True)
class Errornet(FreeMatch):
    """Our network: FreeMatch on a demodulated window's errors, sorted by amplitude."""

    augment: Augmentation = "noise"  # a turn or a reordering would change what a profile says
    strong: Augmentation = "noise"
    noise: float = 0.1
    lr: float = 0.01
    batch_size: int = 16
    ratio: int = 3
    floor: float = 0.0
    groups: int = field(default=32, metadata={"help": "Points of the profile", "ge": 4, "le": 512})

    space: ClassVar[dict[str, object]] = FreeMatch.space | {
        "groups": [16, 32, 64],
        "noise": {"low": 0.01, "high": 0.5, "log": True},
    }

    def objection(self, signal: Signal) -> str | None:
        return "it needs a waveform" if signal.kind == "grid" else super().objection(signal)

    def fit(self, data: TrainingData, context: Context) -> Fit:
        selection = Selection.draw(data, np.random.default_rng(context.seed))
        receiver = Demodfit().receiver(selection)
        assert isinstance(receiver, SingleCarrier)
        profile = ErrorProfile.fit(receiver, self.groups, selection.typical)
        labeled, unlabeled = profile(data.labeled), profile(data.unlabeled)
        signal = Signal(shape=labeled.shape[1:])
        fit = super().fit(
            replace(data, signal=signal, labeled=labeled, unlabeled=unlabeled), context
        )
        if isinstance(fit.classifier, NetworkClassifier):
            return replace(fit, classifier=ProfileClassifier(profile, fit.classifier))
        return fit
