"""Time our training beside a textbook loop."""

from collections.abc import Mapping
from contextlib import closing

import loky
import polars as pl
import psutil
import torch
from threadpoolctl import threadpool_limits

from rffbench.bench.api.options import Names
from rffbench.bench.errors import InputError, as_input_errors, unknown
from rffbench.bench.messages import Messages
from rffbench.bench.planning.entry import Entry
from rffbench.bench.planning.machine import Machine, choose_machine
from rffbench.bench.planning.options import assignments, experiment_from
from rffbench.bench.planning.plan import plan
from rffbench.bench.racing.peak import peak_flops
from rffbench.bench.racing.race import race
from rffbench.bench.sizes import count_size
from rffbench.bench.trials.environment import describe
from rffbench.bench.workers.pool import Pool
from rffbench.reports.speed import speeds

_METHODS = ("augmented", "proposal", "fixmatch", "contrastive")
_LENGTHS = (128, 1024)
_SETTINGS = ("dataset.length", "backbone.width", "train.batch_size", "hardware.precision")
_MOST_ROUNDS, _LEAST_BATCHES = 100, 25
_REST_SECONDS = 0.5


def speed(
    *,
    method: Names = _METHODS,
    budget: int | str = 8_000,
    rounds: int = 2,
    settings: Mapping[str, object] | Names = (),
    device: str | None = None,
    workers: int | None = None,
    quiet: bool = False,
) -> pl.DataFrame:
    """A row for each method and window length. Each round has a seed for each worker."""
    if not 1 <= rounds <= _MOST_ROUNDS:
        raise InputError(f"--rounds {rounds}: should be from 1 to {_MOST_ROUNDS}")
    given, messages = assignments(settings), Messages(quiet)
    if others := given.keys() - _SETTINGS:
        raise InputError(
            f"--set {min(others)}: the textbook loop follows only {', '.join(_SETTINGS)}"
        )
    place = choose_machine(device, 1, given).workers[0]  # the textbook uses one GPU, so we do
    machine = choose_machine(place, workers, given)
    lengths = [{}] if "dataset.length" in given else [{"dataset.length": n} for n in _LENGTHS]
    entries = [e for each in lengths for e in _entries(method, budget, given | each, machine)]

    at_once, about = len(machine.workers), describe(place)
    seeds = [range(number * at_once, (number + 1) * at_once) for number in range(rounds)]
    shared = {"hardware": about.get("hardware.gpu", about["hardware.cpu"]), "workers": at_once}
    shared |= {"precision": machine.precision, "torch": about["version.torch"]}
    rows = []
    with (
        closing(Pool(machine, messages.say)) as pool,
        torch.random.fork_rng([]),
        # Torch overlooks a container's limit, and too many threads would cripple the textbook.
        threadpool_limits(min(torch.get_num_threads(), loky.cpu_count())),
    ):
        shared["peak_flops"] = peak_flops(place, machine.precision)
        for number, entry in enumerate(entries, start=1):
            cell, (length,) = entry.cell, entry.signal.shape
            messages.say(f"[{number}/{len(entries)}] {cell.method.name}, {length} samples")
            assert cell.backbone
            facts = {"method": cell.method.name, "length": length, "budget": cell.budget}
            facts |= count_size(cell.backbone, (1, length), len(entry.devices))
            facts["load"] = psutil.cpu_percent(_REST_SECONDS) / 100  # of other programs
            rows += [shared | facts | row for row in race(cell, seeds, pool, place)]
    return speeds(pl.DataFrame(rows))


def _entries(
    method: Names, budget: int | str, settings: dict[str, object], machine: Machine
) -> list[Entry]:
    options = {"method": method, "budget": budget, "set": settings}
    experiment = experiment_from(options | {"backbone": "resnet1d", "counts": "10+100"})
    if others := set(experiment.method or ()) - set(_METHODS):
        raise unknown("method with a textbook loop", min(others), _METHODS)
    with as_input_errors():
        entries = plan(experiment, machine)
    for cell in (entry.cell for entry in entries):
        if cell.budget is None:
            raise InputError("--budget paper: both sides need one number of windows")
        if cell.budget < (least := _LEAST_BATCHES * cell.method.settings["batch_size"]):
            raise InputError(f"--budget {budget}: timing {cell.method.name} takes at least {least}")
    return entries
