"""What every backbone provides."""

from typing import TYPE_CHECKING, ClassVar, Protocol

if TYPE_CHECKING:  # a report, or a model with no network, need not wait for torch
    from torch import nn


class Backbone(Protocol):
    """A frozen dataclass of settings that builds a network."""

    kinds: ClassVar[tuple[str, ...]]  # of window that it takes

    def build(self, shape: tuple[int, ...]) -> "tuple[nn.Module, int]":
        """A network from complex `(n, *shape)` to real `(n, features)`, and that `features`."""
