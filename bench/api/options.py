"""The options that `run`, `sweep`, `dry_run` and `report` share."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from rffbench.bench.api.captures import Captures
from rffbench.bench.errors import unknown
from rffbench.bench.planning.options import assignments
from rffbench.bench.store.folder import Folder

PathLike = str | os.PathLike[str]
Names = str | Iterable[str]
Counts = int | str | Iterable[int | str]
Conditions = Mapping[str, object] | Names


class Options(TypedDict, total=False):
    """Those of `bench run`; `settings` is `--set`. None is as good as leaving one out."""

    dataset: PathLike | Captures | None
    method: Names | None
    backbone: Names | None
    labels: Counts | None
    unlabeled: Counts | None
    counts: Names | Iterable[tuple[int | str, int | str]] | None
    seeds: int | None
    first_seed: int | None
    budget: str | int | None
    settings: Mapping[str, object] | Names | None
    split_by: str | None
    test_on: Conditions | None
    where: Conditions | None
    score: str | None
    unknown: int | None
    trials: int | str | None
    sampler: str | None
    tuning_seeds: int | None
    prune: bool | None
    device: str | None
    workers: int | None
    cluster: str | None
    store: PathLike | None
    quiet: bool


def store_of(options: Options) -> Folder:
    return Folder.locate(options.get("store"))


def experiment_options(options: Options) -> dict[str, Any]:
    """Those that were given, and that an experiment file could state too."""
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(str(unknown("option", name, Options.__annotations__)))
    stated: dict[str, Any] = {
        name: value
        for name, value in options.items()
        if value is not None and name not in ("device", "workers", "cluster", "store", "quiet")
    }
    if isinstance(dataset := stated.get("dataset"), Captures):
        stated["dataset"] = str(dataset.saved_under(store_of(options).arrays))
    elif dataset is not None:
        stated["dataset"] = os.fspath(dataset)
    if "settings" in stated:
        stated["set"] = assignments(stated.pop("settings"))
    return stated
