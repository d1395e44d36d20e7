"""From a user's captures to a model."""

from typing import Unpack

import polars as pl

from rffbench.bench.api.captures import Captures
from rffbench.bench.api.options import Options, PathLike, experiment_options, store_of
from rffbench.bench.errors import InputError, as_input_errors
from rffbench.bench.messages import Messages
from rffbench.bench.models.fitting import fit_model
from rffbench.bench.models.model import check_target, save
from rffbench.bench.paths import user_path
from rffbench.bench.planning.machine import choose_machine
from rffbench.bench.planning.options import experiment_from
from rffbench.bench.planning.plan import plan
from rffbench.bench.store.records import check_reachable
from rffbench.methods.registry import FOR_MODELS
from rffbench.reports.expectation import expectation

_NOT_FOR_FIT = ("labels", "unlabeled", "counts", "seeds", "score", "unknown", "trials")


def fit(
    captures: PathLike | Captures,
    out: PathLike,
    *,
    force: bool = False,
    seed: int = 0,
    **options: Unpack[Options],
) -> pl.DataFrame:
    """Train one model on all the captures, save it in the folder `out`, and return the accuracy
    to expect of it, with a row for each condition. `force` replaces a model that is there."""
    for name in options.keys() & _NOT_FOR_FIT:
        raise TypeError(f"fit trains on every capture, once, so it takes no {name}")
    if options.get("cluster"):
        raise TypeError("fit trains on this machine, so it takes no cluster")
    target, folder = user_path(out).resolve(), store_of(options)
    check_target(target, force)
    stated = experiment_options({**options, "dataset": captures})
    checked = experiment_from(
        {"method": FOR_MODELS, **stated, "counts": "all+all", "seeds": 1, "first_seed": seed}
    )
    device, messages = options.get("device"), Messages(options.get("quiet", False))
    machine = choose_machine(device and str(device), options.get("workers"), checked.set)
    with as_input_errors():
        with messages.reading():
            entry, *others = plan(checked, machine, folder.cache)
        if others:
            raise InputError("fit makes one model: give one --method and one --backbone")
        folder.check_writable()
        check_reachable(folder)
        description, parts = fit_model(entry, machine, folder.checkpoints, messages)
    save(target, description, parts, force)
    messages.say(f"Saved {target}")
    expected = expectation(description)

    from rffbench.bench.store.models import log_model  # MLflow is slow to import

    with folder.writing(messages.say):
        log_model(folder, entry, target, expected, messages.say)
    return expected
