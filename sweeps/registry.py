"""The built-in experiments: the TOML files beside this one, by name."""

from pathlib import Path

EXPERIMENTS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
