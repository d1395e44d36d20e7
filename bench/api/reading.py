"""Look at a store, with no training."""

from typing import Unpack

import polars as pl

from rffbench.bench.api.options import Options, PathLike, experiment_options, store_of
from rffbench.bench.errors import InputError
from rffbench.bench.messages import Messages
from rffbench.bench.outputs import write_outputs
from rffbench.bench.paths import user_path
from rffbench.bench.planning.options import experiment_from, request_for
from rffbench.bench.reporting.filters import select
from rffbench.bench.reporting.frame import trial_frame
from rffbench.bench.reporting.shelf import read_shelf
from rffbench.bench.store.folder import Folder
from rffbench.reports.differences import with_differences
from rffbench.reports.leaderboard import leaderboard


def report(
    experiment: PathLike | None = None,
    *,
    out: PathLike | None = None,
    against: str | None = None,
    all_versions: bool = False,
    per_device: bool = False,
    **options: Unpack[Options],
) -> pl.DataFrame:
    """The leaderboard of the stored cells that the options and the experiment match.

    `out` gets tables, figures and a page; `per_device` adds each device's accuracy to them.
    `against` names a method, and adds the columns of each cell's paired difference from it.
    """
    stated, folder = experiment_options(options), store_of(options)
    given = experiment_from(stated)
    named = experiment_from(stated, experiment) if experiment else None
    if named:
        given = given.model_copy(update={"score": named.score})
    shelf = read_shelf(folder)
    if not (matches := list(select(shelf, given, named, options.get("device")))):
        hint = "`bench report` alone shows all that it has" if shelf else "`bench run` makes some"
        raise InputError(f"store {folder.place}: has no such trials; {hint}")
    trials = trial_frame(matches, named or given, request_for(experiment, stated), all_versions)
    cells = leaderboard(trials)
    if against:
        try:
            cells = with_differences(cells, against)
        except ValueError as error:
            raise InputError(f"--against {against}: {error}") from None
    if out is not None:
        from rffbench.bench.reporting.details import StoreDetails  # these bring Matplotlib
        from rffbench.reports.bundle import PAGE, report_files

        files = report_files(trials, cells, StoreDetails(folder, shelf), per_device)
        write_outputs(user_path(out), files, "report")
        Messages(options.get("quiet", False)).say(f"Open {user_path(out) / PAGE}")
    return cells


def ui(*, store: PathLike | None = None, port: int = 5000) -> int:
    """Serve MLflow's interface to this machine until interrupted, and return its exit status."""
    from rffbench.bench.store.ui import serve

    return serve(Folder.locate(store), port, Messages().say)
