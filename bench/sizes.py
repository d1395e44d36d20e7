"""Count a network's parameters and operations, with no training."""

from typing import Any

import polars as pl
import torch

from rffbench.bench.errors import InputError
from rffbench.bench.planning.budget import Budget
from rffbench.bench.planning.components import misfit, reductions
from rffbench.bench.planning.rows import ResolvedRow, resolve_rows
from rffbench.bench.trials.spec import Component
from rffbench.methods.training.network import Network
from rffbench.reports.sizes import SIZE_SCHEMA
from rffbench.sweeps.experiment import Experiment


def measure_sizes(experiment: Experiment) -> pl.DataFrame:
    """A row for each backbone of each row: one forward pass, at two FLOPs a multiply-add."""
    budget = Budget.parse(experiment.budget)
    rows = [
        _size(resolved, backbone, budget)
        | experiment.published_for(resolved.row.name or backbone.name)
        for resolved in resolve_rows(experiment, budget)
        for backbone in resolved.backbones
    ]
    return pl.DataFrame(rows, schema=SIZE_SCHEMA)


def _size(resolved: ResolvedRow, backbone: Component, budget: Budget) -> dict[str, Any]:
    signal, devices = resolved.dataset.signal, len(resolved.dataset.devices)
    if reason := misfit(backbone, signal):
        raise InputError(reason)
    shape = (resolved.row.batch or 1, *signal.shape)
    return {
        "row": resolved.row.name or None,
        "backbone": backbone.name,
        "windows": " × ".join(map(str, shape)),
        "caveats": "\n".join(reductions(backbone, budget)),
        "devices": devices,
        **count_size(backbone, shape, devices),
    }


def count_size(backbone: Component, batch: tuple[int, ...], devices: int) -> dict[str, int]:
    from torch.utils.flop_counter import FlopCounterMode  # it brings Triton

    network = Network(backbone.build(), batch[1:], devices, "float32").to("meta").eval()
    with FlopCounterMode(display=False) as counter:
        network(torch.empty(batch, dtype=torch.complex64, device="meta"))
    parameters = sum(weight.numel() for weight in network.parameters())
    return {"parameters": parameters, "flops": counter.get_total_flops()}
