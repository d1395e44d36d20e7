"""Import a component's class as its files now are."""

import importlib
import re
import sys
from pathlib import Path
from typing import Any

from rffbench.bench.trials.references import resolve_reference

_imported: dict[str, bytes] = {}  # module -> the source that it was imported from


def load(reference: str) -> Any:
    """Workers always run the files on disk. A notebook's imports may be older, and would hand
    them defaults that have since been edited."""
    packages, stale = ("rffbench", re.split("[.:]", reference)[0]), False
    for base in reversed(resolve_reference(reference).__mro__):
        module = sys.modules[base.__module__]
        if module.__name__.partition(".")[0] in packages and module.__file__:
            source = Path(module.__file__).read_bytes()
            stale |= _imported.setdefault(f"{reference} {module.__name__}", source) != source
            if stale:
                importlib.reload(module)
                _imported[f"{reference} {module.__name__}"] = source
    return resolve_reference(reference)
