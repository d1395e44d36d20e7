"""A digest of the source that a trial runs, so that edited code never returns an old number."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

from rffbench.bench.trials.spec import Component

_RUNNER = "rffbench.bench.trials.run"


def code_digest(*components: Component | None) -> str:
    """Of the trial runner, these components' files, and all that they import from this project.

    Registries name their entries as text, so one method's digest does not cover another's file.
    """
    sources: dict[str, bytes] = {}
    pending = [_RUNNER, *(component.module for component in components if component)]
    while pending:
        module = pending.pop()
        if module not in sources:
            sources[module] = _path(module).read_bytes()
            pending += _imports(module, sources[module])
    digest = hashlib.sha256()
    for module in sorted(sources):
        digest.update(hashlib.sha256(sources[module]).digest())
    return digest.hexdigest()[:16]


@cache
def _path(module: str) -> Path:
    spec = find_spec(module)
    assert spec
    assert spec.origin
    return Path(spec.origin)


@cache
def _imports(module: str, source: bytes) -> list[str]:
    package = module if _path(module).stem == "__init__" else module.rpartition(".")[0]
    names = (name for node in ast.walk(ast.parse(source)) for name in _imported(node, package))
    return [name for name in names if name.startswith("rffbench.") and _is_module(name)]


def _imported(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        origin = resolve_name("." * node.level + (node.module or ""), package)
        yield origin
        yield from (f"{origin}.{alias.name}" for alias in node.names)


def _is_module(name: str) -> bool:
    try:
        return find_spec(name) is not None
    except ModuleNotFoundError:  # a name inside a module
        return False
