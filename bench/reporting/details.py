"""What figures need of a store, beyond the leaderboard."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rffbench.bench.reporting.shelf import Stored
from rffbench.bench.store.folder import Folder
from rffbench.bench.store.records import read_curves
from rffbench.reports.figures.learning import CURVE_SCHEMA
from rffbench.reports.lines import Cell


class StoreDetails:
    def __init__(self, folder: Folder, shelf: list[Stored]) -> None:
        self._folder = folder
        self._trials = {trial.run_id: trial for stored in shelf for trial in stored.trials.values()}
        sweeps = (stored.sweep for stored in shelf if stored.sweep)
        self._sweeps = {(each["facts"]["study"], each["facts"]["trials"]): each for each in sweeps}

    def confusion(self, cell: Cell) -> NDArray[np.int64] | None:
        found = (
            self._trials[run].artifact("confusion.json", missing={}) for run in cell["run_ids"]
        )
        matrices = [each[cell["score"]] for each in found if cell["score"] in each]
        return np.sum(matrices, axis=0) if matrices else None

    def curves(self, cell: Cell) -> pl.DataFrame:
        return pl.DataFrame(read_curves(self._folder, cell["run_ids"]), CURVE_SCHEMA, orient="row")

    def sweep(self, cell: Cell) -> dict[str, Any]:
        return self._sweeps[cell["study"], cell["trials"]]
