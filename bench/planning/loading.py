"""Import a component's class as its files now are."""

import importlib
import pkgutil
import sys
from pathlib import Path
from typing import Any

_imported: dict[str, bytes] = {}  # module -> the source that it was imported from


def load(reference: str) -> Any:
    """Workers always run the files on disk. A notebook's imports may be older, and would hand
    them defaults that have since been edited."""
    stale = False
    for base in reversed(pkgutil.resolve_name(reference).__mro__):
        module = sys.modules[base.__module__]
        if module.__name__.startswith("rffbench.") and module.__file__:
            source = Path(module.__file__).read_bytes()
            stale |= _imported.setdefault(f"{reference} {module.__name__}", source) != source
            if stale:
                importlib.reload(module)
                _imported[f"{reference} {module.__name__}"] = source
    return pkgutil.resolve_name(reference)
