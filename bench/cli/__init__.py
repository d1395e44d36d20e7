"""The `bench` command. It parses, calls the API and prints; imports wait, to keep `--help` fast."""

import atexit
import gc
import io
import signal
import sys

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
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as for Ctrl-C
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # tables hold ± and ×, whatever the locale
    try:
        app()
    except (bench.InputError, bench.TrainingError) as error:
        from rffbench.bench.messages import Messages

        Messages().say(f"error: {error}")
        sys.exit(2 if isinstance(error, bench.InputError) else 1)
