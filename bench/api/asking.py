"""Use a saved model. It imports little, as a user waits for the answer."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from rffbench.bench.errors import InputError, as_input_errors
from rffbench.bench.messages import Messages
from rffbench.bench.models.answers import Answer, answers
from rffbench.bench.models.model import Model, load
from rffbench.bench.outputs import write_file
from rffbench.bench.paths import user_path
from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.listing import signal_files
from rffbench.datasets.readers.transmissions import Transmission, transmissions
from rffbench.reports.answers import ANSWER_SCHEMA

PathLike = str | os.PathLike[str]
Signal = PathLike | NDArray[Any]


def identify(
    model: PathLike,
    signals: Signal | Iterable[Signal],
    *,
    reject: bool = True,
    dtype: str | None = None,
    sample_rate: float | None = None,
    center_frequency: float | None = None,
    plugins: str | Iterable[str] = (),
    quiet: bool = False,
) -> pl.DataFrame:
    """A row for each transmission in these files, folders or arrays. A stranger's device is null.

    A file with no signal gets one row of nulls, and one that cannot be read a row with its `error`.
    The keywords describe signals that do not say; by default, they are as the model's captures.
    """
    for name, hertz in {"sample-rate": sample_rate, "center-frequency": center_frequency}.items():
        if hertz is not None and not 0 < hertz < float("inf"):
            raise InputError(f"--{name} {hertz:g}: should be a positive number of Hz")
    loaded = _loaded(model, plugins)
    cut = partial(
        transmissions,
        how=loaded.preprocessing,
        dtype=dtype,
        sample_rate=sample_rate,
        center_frequency=center_frequency,
    )

    def heard(
        name: str, signal: Path | NDArray[Any]
    ) -> Iterator[tuple[Answer, Transmission | None]]:
        try:
            found = None
            for found in cut(signal):
                yield {"path": name}, found
            if found is None:
                yield {"path": name, "windows": 0}, None
        except DataError as error:
            yield {"path": name, "error": str(error)}, None

    everything = (each for source in _sources(signals, Messages(quiet)) for each in heard(*source))
    with threadpool_limits(1, "blas"):  # on small matrices its threads only wait for each other
        return pl.DataFrame(list(answers(loaded, everything, reject)), schema=ANSWER_SCHEMA)


def export(
    model: PathLike,
    out: PathLike | None = None,
    *,
    force: bool = False,
    plugins: str | Iterable[str] = (),
) -> Path:
    """Write a network's model as ONNX, by default beside its folder, and return that path."""
    from rffbench.bench.models.export import to_onnx

    loaded, folder = _loaded(model, plugins), user_path(model).resolve()
    folder = folder if folder.is_dir() else folder.parent
    target = folder.with_name(f"{folder.name}.onnx") if out is None else user_path(out)
    if target.exists() and not force:
        raise InputError(f"{target}: exists already; --force replaces it")
    try:
        content = to_onnx(loaded)
    except InputError as error:
        raise InputError(f"{model}: {error}") from None
    write_file(target, content)
    return target


def _loaded(model: PathLike, plugins: str | Iterable[str]) -> Model:
    return load(user_path(model), [plugins] if isinstance(plugins, str) else list(plugins))


def _sources(
    signals: Signal | Iterable[Signal], messages: Messages
) -> list[tuple[str, Path | NDArray[Any]]]:
    """Each with its name. An array's is its place among those given."""
    given = [signals] if isinstance(signals, str | os.PathLike | np.ndarray) else list(signals)
    sources: dict[str, Path | NDArray[Any]] = {}
    for number, each in enumerate(given):
        if not isinstance(each, str | os.PathLike):
            sources[f"signals[{number}]"] = np.asarray(each)
            continue
        with as_input_errors():
            listing = signal_files([user_path(each)])
        if listing.ignored:
            first = listing.ignored[0].name
            messages.say(f"{each}: files ignored, such as {first}: {len(listing.ignored):,}")
        files = listing.files or [user_path(each)]
        sources |= {os.fsencode(file).decode(errors="backslashreplace"): file for file in files}
    return list(sources.items())
