"""The `bench` command. It parses, calls the API and prints; imports wait, to keep `--help` fast."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import typer

from rffbench import bench
from rffbench.bench.cli import benchmarks, models, speed

app = typer.Typer(
    help="Benchmark RF fingerprinting with few labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(benchmarks.app)
app.add_typer(models.app)
app.add_typer(speed.app)


def main() -> None:
    # Torch and MLflow import a million objects. Searching them for garbage, again and again and
    # then once more at exit, would be a third of a run that has nothing to train.
    gc.set_threshold(200_000)
    atexit.register(_skip_the_last_collection)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as for Ctrl-C
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # tables hold ± and ×, whatever the locale
    try:
        with _reporting_a_full_disk():
            app()
    except (bench.InputError, bench.TrainingError) as error:
        from rffbench.bench.messages import Messages

        Messages().say(f"error: {error}")
        sys.exit(2 if isinstance(error, bench.InputError) else 1)


def _skip_the_last_collection() -> None:
    if "triton" not in sys.modules:  # it would report its objects as leaks
        gc.freeze()


@contextmanager
def _reporting_a_full_disk() -> Iterator[None]:
    """Such as the one that stdout is sent to."""
    try:
        try:
            yield
        finally:
            with suppress(BrokenPipeError):
                print(end="", flush=True)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python tries again as it exits
        place = error.filename or "the output"
        raise bench.InputError(f"{place}: cannot be written: {error.strerror}") from error
