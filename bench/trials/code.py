"""A digest of the source that a trial runs, so that edited code never returns an old number."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

from rffbench.bench.trials.references import is_file
from rffbench.bench.trials.spec import Component

_RUNNER = "rffbench.bench.trials.run"


def code_digest(*components: Component | None) -> str:
    digests = source_digests(*components)
    return hashlib.sha256("".join(digests.values()).encode()).hexdigest()[:16]


def source_digests(*components: Component | None) -> dict[str, str]:
    """Of the trial runner, these components' files, and all that they import from this project
    or from their own, by module.

    Registries name their entries as text, so one method's digest does not cover another's file.
    """
    pending = [_RUNNER, *(component.module for component in components if component)]
    packages = {module.partition(".")[0] for module in pending if not is_file(module)}
    folders = [Path(module).parent for module in pending if is_file(module)]

    def is_followed(name: str) -> bool:
        top = name.partition(".")[0]
        beside = (folder / file for folder in folders for file in (f"{top}.py", top))
        is_own = top in packages or any(path.exists() for path in beside)
        return is_own and _path(name) is not None

    digests: dict[str, str] = {}
    while pending:
        module = pending.pop()
        if module not in digests and (path := _path(module)):
            source = path.read_bytes()
            digests[module] = hashlib.sha256(source).hexdigest()[:16]
            package = module if path.stem == "__init__" else module.rpartition(".")[0]
            pending += filter(is_followed, _imports(source, package))
    return dict(sorted(digests.items()))


@cache
def _path(module: str) -> Path | None:
    """None for what has no source file, such as a name inside a module."""
    if is_file(module) and Path(module).is_absolute():
        return Path(module)
    try:
        spec = find_spec(module)
    except ModuleNotFoundError:
        return None
    return Path(spec.origin) if spec and spec.origin and is_file(spec.origin) else None


@cache
def _imports(source: bytes, package: str) -> list[str]:
    return [name for node in ast.walk(ast.parse(source)) for name in _imported(node, package)]


def _imported(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        origin = resolve_name("." * node.level + (node.module or ""), package)
        yield origin
        yield from (f"{origin}.{alias.name}" for alias in node.names)
