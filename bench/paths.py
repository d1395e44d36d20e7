"""Paths as users type them."""

import os
from pathlib import Path


def user_path(text: str | os.PathLike[str]) -> Path:
    """With `~` expanded. `Path.expanduser` would raise for a `~name` that is no user's."""
    return Path(os.path.expanduser(text))  # noqa: PTH111
