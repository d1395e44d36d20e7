"""Ctrl-C and SIGTERM for a command that can be taken up again."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Timer

import typer

_GRACE_SECONDS = 3.5
_INTERRUPTED = 130


@contextmanager
def resumable() -> Iterator[None]:
    """A library may swallow the interruption, or turn it into an error of its own. It ends the
    command all the same: a store and its workers are made to survive even a kill."""
    deadline = Timer(_GRACE_SECONDS, _end)
    deadline.daemon = True

    def interrupt(*_: object) -> None:
        if deadline.ident is None:  # a second one would only cut the cleaning up short
            deadline.start()
            # Libraries that are cut off in mid-step complain of it.
            sys.unraisablehook = lambda _error: None
            logging.disable()
            raise KeyboardInterrupt

    for stop in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, interrupt)
    try:
        yield
    finally:
        if deadline.ident is not None:
            _say_how_to_go_on()
            raise typer.Exit(_INTERRUPTED)


def _end() -> None:
    _say_how_to_go_on()
    os._exit(_INTERRUPTED)


@cache  # once
def _say_how_to_go_on() -> None:
    kept = "Finished trials and checkpoints are kept"
    typer.echo(f"Stopped. {kept}: run the same command to go on.", err=True)
