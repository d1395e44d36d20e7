"""Look at a dataset before training on it."""

from typing import Unpack

import numpy as np

from rffbench.bench.api.captures import Captures
from rffbench.bench.api.options import Options, PathLike, experiment_options
from rffbench.bench.errors import as_input_errors
from rffbench.bench.inspection.survey import inspect_dataset, looked_at, some_windows
from rffbench.bench.messages import Messages
from rffbench.bench.outputs import write_outputs
from rffbench.bench.paths import user_path
from rffbench.bench.planning.budget import Budget
from rffbench.bench.planning.components import check_settings, dataset_component
from rffbench.bench.planning.options import experiment_from
from rffbench.bench.planning.sample import split_rule
from rffbench.bench.store.folder import Folder, store_root
from rffbench.datasets.columns import restrict
from rffbench.datasets.dataset import Dataset
from rffbench.datasets.windows import evenly
from rffbench.reports.inspection import Inspection
from rffbench.reports.text import printable

_PLOTTED_CAPTURES = 32  # of a device


def inspect(
    captures: PathLike | Captures, *, out: PathLike | None = None, **options: Unpack[Options]
) -> Inspection:
    """What the dataset holds, and what would mislead. `out` gets plots of each device."""
    checked = experiment_from(experiment_options({**options, "dataset": captures}))
    (row,) = checked.full_rows()
    messages = Messages(options.get("quiet", False))
    with as_input_errors(), messages.reading():
        check_settings(row.set, [("dataset", row.dataset)])
        source = dataset_component(
            row.dataset,
            row.set,
            Budget.parse(checked.budget),
            Folder(store_root(options.get("store"))).cache,
        )
        dataset = restrict(source.build().open(), row.where.items())
        found = inspect_dataset(printable(source.name), dataset, split_rule(row, dataset))
    if out is not None:
        write_outputs(user_path(out), _plots(dataset), "inspect")
        messages.say(f"The plots are in {user_path(out)}")
    return found


def _plots(dataset: Dataset) -> dict[str, bytes]:
    from rffbench.reports.figures.canvas import drawing  # Matplotlib is slow to import
    from rffbench.reports.figures.signals import signal_plots

    windows = {
        device: np.concatenate(some_windows(dataset, evenly(captures, _PLOTTED_CAPTURES)))
        for device, captures in zip(dataset.devices, looked_at(dataset), strict=True)
    }
    with drawing():
        plots = signal_plots(windows, dataset.signal.sample_rate)
        return {f"{p.name}.{suffix}": data for p in plots for suffix, data in p.files().items()}
