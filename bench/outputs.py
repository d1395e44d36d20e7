"""Write among the user's files, and lose none of them."""

import hashlib
import tempfile
from collections.abc import Mapping
from pathlib import Path

from rffbench.bench.errors import InputError


def write_outputs(folder: Path, contents: Mapping[str, bytes], command: str) -> None:
    """By relative path. What the same command wrote before is replaced, unless it was edited."""
    manifest = folder / f".bench-{command}"
    try:
        ours = set(manifest.read_text("ascii", "ignore").split()) if manifest.exists() else set()
        known = {
            path: _mark(name, path.read_bytes()) in ours
            for name in {*contents, *(mark.partition(":")[2] for mark in ours)}
            if (path := folder / name).is_file() and folder.resolve() in path.resolve().parents
        }
        for name in contents:
            if (folder / name).exists() and not known.get(folder / name):
                raise InputError(
                    f"{folder / name}: was edited, or is not from `bench {command}`, so it is "
                    "not overwritten; move it, or choose another --out"
                )
        marks = {_mark(name, content) for name, content in contents.items()}
        folder.mkdir(parents=True, exist_ok=True)
        manifest.write_text("\n".join(sorted(ours | marks)))  # whichever an interruption leaves
        for path in filter(known.get, known):
            path.unlink()
        for name, content in contents.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)
        manifest.write_text("\n".join(sorted(marks)))
    except OSError as error:
        raise InputError(f"--out {folder}: cannot be written: {error.strerror}") from error


def _mark(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}:{name}"


def write_file(path: Path, content: bytes) -> None:
    """Aside and then moved, so that no part of one is ever left."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            (draft := Path(scratch, path.name)).write_bytes(content)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
