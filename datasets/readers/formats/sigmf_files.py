"""Find the metadata and the data of SigMF recordings, as a pair of files or in an archive."""

import io
import json
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from rffbench.datasets.dataset import DataError
from rffbench.datasets.readers.formats.raw import UNTYPED
from rffbench.datasets.readers.recording import MOST_HELD_BYTES, check_limit, parsing

META, DATA = ".sigmf-meta", ".sigmf-data"
ARCHIVES = (".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip")
_MOST_META_BYTES = 2**28

Stored = tuple[str, dict[str, Any], IO[bytes], int]  # origin, metadata, data and its size


def stored_in(path: Path) -> Iterator[Stored]:
    """The `sigmf` package would open only one recording of an archive that holds several."""
    if path.name.lower().endswith(META):
        data = data_file(path)
        with data.open("rb") as file:
            yield str(path), metadata_of(path), file, data.stat().st_size
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            sizes = {member.filename: member.file_size for member in zipped.infolist()}
            yield from _archived(path, sizes, zipped.open)
    else:
        with tarfile.open(path) as tar:
            sizes = {}
            for member in filter(tarfile.TarInfo.isfile, tar):
                _check_unpacked(path, member.size)  # before the next one is sought
                sizes[member.name] = member.size
            yield from _archived(path, sizes, lambda name: tar.extractfile(name) or io.BytesIO())


def metadata_of(meta: Path) -> dict[str, Any]:
    check_limit(meta, meta.stat().st_size, _MOST_META_BYTES, "bytes")
    with parsing(meta, "SigMF metadata"):
        return dict(json.loads(meta.read_bytes()))


def data_file(meta: Path) -> Path:
    """Its `.sigmf-data`, the file that it names, or a raw file of its own name."""
    if (conforming := meta.with_suffix(DATA)).is_file():
        return conforming
    with parsing(meta, "SigMF metadata"):
        named = _named_data(metadata_of(meta))
    others = [meta.with_name(named)] if named else map(meta.with_suffix, UNTYPED)
    for path in filter(Path.is_file, others):
        return path
    raise DataError(f"{meta}: its data, {named or conforming.name}, is not beside it")


def _named_data(metadata: dict[str, Any]) -> str:
    return PurePosixPath(metadata.get("global", {}).get("core:dataset", "")).name


def _archived(
    path: Path, sizes: dict[str, int], opened: Callable[[str], IO[bytes]]
) -> Iterator[Stored]:
    metas = sorted(
        name for name in map(PurePosixPath, sizes) if name.suffix == META and name.name[0] != "."
    )
    if not metas:
        raise DataError(f"{path}: holds no {META} file")
    members = {PurePosixPath(name): name for name in sizes}
    for meta in metas:
        origin = f"{path}, {meta.stem}" if len(metas) > 1 else str(path)
        check_limit(origin, sizes[members[meta]], _MOST_META_BYTES, "bytes")
        metadata = json.load(opened(members[meta]))
        names = (meta.with_suffix(DATA), meta.parent / _named_data(metadata))
        data = next((members[name] for name in names if name in members), None)
        if data is None:
            raise DataError(f"{origin}: holds no {DATA} file")
        _check_unpacked(path, sizes[data])
        file = opened(data)
        yield origin, metadata, io.BytesIO(file.read()) if _is_packed(path) else file, sizes[data]


def _is_packed(path: Path) -> bool:
    """Then it is held in memory, as each step back would unpack it again."""
    return path.suffix.lower() != ".sigmf"


def _check_unpacked(path: Path, size: int) -> None:
    if _is_packed(path):
        check_limit(path, size, MOST_HELD_BYTES, "bytes when unpacked")
