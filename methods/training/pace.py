"""How long a phase of training lasts, and where its epochs end."""

import math

EPOCHS = 50  # into which a budget is divided


class Pace:
    """A phase of `length` steps, in equal epochs."""

    def __init__(self, length: int, epochs: int, batch_size: int) -> None:
        self._length, self._epochs, self._done = length, epochs, 0
        self.batch_size = batch_size

    @property
    def progress(self) -> float:
        return self._done / self._length if self._done < self._length else 1.0

    def advance(self, windows: int) -> bool:
        """Count a step that trained on so many windows, and say whether it ended an epoch."""
        epoch = self._done * self._epochs // self._length
        self._count(windows)
        return self._done * self._epochs // self._length > epoch

    def _count(self, windows: int) -> None:
        self._done += 1


class BudgetPace(Pace):
    """A phase of `length` windows. Its last batches shrink to what is left of them."""

    def __init__(self, length: int, epochs: int, batch_size: int, cost: int) -> None:
        super().__init__(length, epochs, batch_size)
        self._afford(cost)

    def _count(self, windows: int) -> None:
        if not windows:
            raise RuntimeError("a step must pass windows through `trainer.forward`")
        self._done += windows
        self._afford(max(self._cost, math.ceil(windows / self.batch_size)))

    def _afford(self, cost: int) -> None:
        self._cost = cost
        self.batch_size = min(self.batch_size, (self._length - self._done) // cost)
        if self.batch_size < 2:  # batch norm cannot take a single small window
            self._done = self._length
