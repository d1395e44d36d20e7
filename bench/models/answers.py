"""Ask a model which device sent each transmission."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from rffbench.bench.models.model import Model
from rffbench.bench.trials.guesses import guess
from rffbench.datasets.readers.transmissions import Transmission

Answer = dict[str, Any]

_BATCH_SAMPLES = 2**20


def answers(
    model: Model, heard: Iterable[tuple[Answer, Transmission | None]], reject: bool
) -> Iterator[Answer]:
    """Each of those answers, completed if it has a transmission. Many share a pass."""
    batch, size = [], 0
    for answer, transmission in heard:
        batch.append((answer, transmission))
        size += transmission.windows.size if transmission else 0
        if size >= _BATCH_SAMPLES:
            yield from _completed(model, batch, reject)
            batch, size = [], 0
    yield from _completed(model, batch, reject)


def _completed(
    model: Model, batch: list[tuple[Answer, Transmission | None]], reject: bool
) -> Iterator[Answer]:
    pieces = [transmission.windows for _, transmission in batch if transmission]
    nothing = np.empty((0, *model.preprocessing.shape), np.complex64)
    captures = np.arange(len(pieces)).repeat([len(piece) for piece in pieces])
    guesses = guess(model.classifier, model.gate, np.concatenate([nothing, *pieces]), captures)
    verdicts = zip(guesses.devices, guesses.confidence, guesses.strangeness, strict=True)
    for answer, transmission in batch:
        if transmission:
            device, confidence, strangeness = next(verdicts)
            is_known = strangeness <= model.threshold or not reject
            answer |= {
                "start": transmission.start,
                "duration": transmission.duration,
                "device": model.devices[device] if is_known else None,
                "confidence": confidence,
                "nearest": model.devices[device],
                "strangeness": strangeness / max(model.threshold, 1e-9),
                "row": transmission.row,
                "first_sample": transmission.first,
                "samples": transmission.samples,
                "windows": len(transmission.windows),
            }
        yield answer
