"""Commands that run beside a test, and what they leave in a store."""

import json
import subprocess
from pathlib import Path

from helpers import BENCH

from rffbench.bench.store.records import read_all

PROBES = Path(__file__).with_name("probes.py")


def start(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([BENCH, *map(str, arguments), "--format", "json"], **pipes, **options)


def table(cells):
    """All but what must differ between two stores. `cells` is a frame, or a command's output."""
    rows = json.loads(cells) if isinstance(cells, str) else cells.to_dicts()
    return [row | {"seconds": None, "run_ids": None} for row in rows]


def finish(process):
    """Its table, and its messages."""
    output, messages = process.communicate(timeout=300)
    assert process.returncode == 0, messages
    return table(output), messages


def trials_in(folder):
    """Each whole trial, with every figure but its time."""
    return sorted(
        (run.tags["cell"], run.seed, run.outcome, sorted((run.metrics | {"seconds": 0}).items()))
        for run in read_all(folder)
        if run.is_trial
    )


def left_running(folder):
    return [run.run_id for run in read_all(folder) if run.status == "RUNNING"]
