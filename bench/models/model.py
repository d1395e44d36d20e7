"""A saved model: a folder with `model.json` and `weights.safetensors`."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.numpy

from rffbench.bench.errors import InputError
from rffbench.bench.models.encoding import Encoded, decode
from rffbench.bench.trials.strangers import Gate
from rffbench.datasets.preprocessing import Preprocessing
from rffbench.methods.method import Classifier

FORMAT = 1
DESCRIPTION, WEIGHTS = "model.json", "weights.safetensors"
_MOST_BYTES = 2**26  # of the description


@dataclass(frozen=True, kw_only=True)
class Model:
    devices: tuple[str, ...]
    preprocessing: Preprocessing
    classifier: Classifier
    gate: Gate
    threshold: float  # of strangeness


def check_target(folder: Path, overwrite: bool) -> None:
    """Before any training. Only a model is ever replaced."""
    try:
        held = {path.name for path in folder.iterdir()} if folder.exists() else set()
        if held - {DESCRIPTION, WEIGHTS}:
            raise InputError(f"--out {folder}: holds other files than a model's; choose another")
        if held and not overwrite:
            raise InputError(f"--out {folder}: holds a model already; --force replaces it")
        folder.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryDirectory(dir=folder.parent).cleanup()
    except OSError as error:
        raise InputError(f"--out {folder}: cannot be a model's folder: {error.strerror}") from error


def save(folder: Path, description: dict[str, Any], encoded: Encoded, overwrite: bool) -> None:
    """It is made aside and then moved, so the folder never holds a part of one."""
    check_target(folder, overwrite)
    content = {"format": FORMAT, **description, "parts": encoded.structure}
    try:
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
            (draft := Path(scratch, "new")).mkdir()
            (draft / WEIGHTS).write_bytes(safetensors.numpy.save(encoded.arrays))
            (draft / DESCRIPTION).write_text(json.dumps(content, indent=1) + "\n")
            old = folder.rename(Path(scratch, "old")) if folder.exists() else None
            try:
                draft.rename(folder)
            finally:
                if old and not folder.exists():
                    old.rename(folder)
    except OSError as error:
        raise InputError(f"--out {folder}: cannot be written: {error.strerror}") from error


def load(path: Path, plugins: Sequence[str] = ()) -> Model:
    """From its folder or one of its files. It runs only rffbench's code, and that of `plugins`."""
    folder = path.parent if path.name in (DESCRIPTION, WEIGHTS) else path
    try:
        with (folder / DESCRIPTION).open("rb") as file:
            content = json.loads(file.read(_MOST_BYTES))
        if content["format"] != FORMAT:
            raise InputError(
                f"has format {content['format']}, and this rffbench reads {FORMAT}; upgrade it"
            )
        arrays = safetensors.numpy.load((folder / WEIGHTS).read_bytes())
        classifier, gate = decode(Encoded(content["parts"], arrays), plugins)
        model = Model(
            devices=tuple(map(str, content["devices"])),
            preprocessing=Preprocessing(**content["preprocessing"]),
            classifier=classifier,
            gate=gate,
            threshold=float(content["threshold"]),
        )
        if len(model.devices) != len(gate.exemplars):
            raise ValueError("its devices and its weights do not agree")
    except OSError as error:
        cause = f"{Path(error.filename).name}: {error.strerror}"
        raise InputError(f"{folder}: is no model from `bench fit` ({cause})") from error
    except InputError as error:
        raise InputError(f"{folder}: {error}") from None
    except Exception as error:  # a damaged file can fail anywhere in what is built from it
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        raise InputError(f"{folder}: the model is damaged ({cause})") from error
    return model
