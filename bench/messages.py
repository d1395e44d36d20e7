"""Messages go to stderr, as plain text."""

from rich.console import Console

from rffbench.reports.text import printable


class Messages(Console):
    def __init__(self, quiet: bool = False) -> None:
        super().__init__(stderr=True, quiet=quiet)

    def say(self, message: str) -> None:
        self.out(printable(message), highlight=False)
