"""Messages go to stderr, as plain text."""

from contextlib import AbstractContextManager, nullcontext

from rich.console import Console

from rffbench.reports.text import printable


class Messages(Console):
    def __init__(self, quiet: bool = False) -> None:
        super().__init__(stderr=True, quiet=quiet)

    def say(self, message: str) -> None:
        self.out(printable(message), highlight=False)

    def reading(self) -> AbstractContextManager[object]:
        """A sign of life on a terminal: the first read of a large folder takes minutes."""
        return self.status("Reading the data") if self.is_terminal else nullcontext()
