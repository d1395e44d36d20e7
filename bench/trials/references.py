"""Import the class that a reference names: "package.module:Class", or "/path/file.py:Class"."""

import hashlib
import pkgutil
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any


def is_file(module: str) -> bool:
    return module.endswith(".py")


def resolve_reference(reference: str) -> Any:
    module, _, name = reference.rpartition(":")
    if not is_file(module):
        return pkgutil.resolve_name(reference)
    return getattr(_executed(Path(module), Path(module).read_bytes()), name)


@cache
def _executed(path: Path, source: bytes) -> ModuleType:
    """From its source, as cached bytecode can miss a quick edit. Its name clashes with no other."""
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for helpers beside it
    module = ModuleType(f"plugin_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module
