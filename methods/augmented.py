"""What augmentation gives with no unlabelled data: section V-C of the consistency paper."""

from dataclasses import dataclass
from typing import ClassVar

from rffbench.methods.augmentations.augmenter import Augmentation
from rffbench.methods.supervised import Supervised


@dataclass(frozen=True, kw_only=True)
class Augmented(Supervised):
    """Supervised, with the composite augmentation."""

    augment: Augmentation = "composite"
    lr: float = 0.003

    space: ClassVar[dict[str, object]] = Supervised.space | {"segments": [2, 4, 8, 16]}
