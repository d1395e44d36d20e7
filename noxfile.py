"""The project's checks. They run in the current environment, so torch is installed only once."""

import json
import sys
import tempfile
from pathlib import Path

import nox

from rffbench.bench.workers.memory import KEEP_MEMORY

nox.options.default_venv_backend = "none"

ROOT = Path(__file__).parent
PACKAGES = ("backbones", "bench", "datasets", "methods", "reports", "sweeps")


def tool(module: str) -> tuple[str, ...]:
    """By module, as a tool that the system already had gets no script in this environment."""
    return sys.executable, "-P", "-m", module


def linked_tree() -> Path:
    """The packages under their installed names, for tools that cannot follow `package-dir`."""
    tree = ROOT / ".nox" / "tree"
    (tree / "rffbench").mkdir(parents=True, exist_ok=True)
    (tree / "rffbench" / "__init__.py").touch()
    for package in PACKAGES:
        (tree / "rffbench" / package).unlink(missing_ok=True)
        (tree / "rffbench" / package).symlink_to(ROOT / package)
    return tree


@nox.session
def lint(session: nox.Session) -> None:
    """Ruff's checks and its formatting."""
    session.run(*tool("ruff"), "check")
    session.run(*tool("ruff"), "format", "--check")


@nox.session
def types(session: nox.Session) -> None:
    """Strict mypy on the source."""
    session.chdir(linked_tree())
    session.run(*tool("mypy"), "--config-file", str(ROOT / "pyproject.toml"), "-p", "rffbench")


@nox.session
def imports(session: nox.Session) -> None:
    """Which package may import which."""
    session.chdir(linked_tree())
    command = "from importlinter.cli import lint_imports_command as main; main()"
    session.run(sys.executable, "-c", command, str(ROOT / "pyproject.toml"), "--no-cache")


@nox.session(default=False)
def repro(session: nox.Session) -> None:
    """A run and a sweep, with one worker and with two, into two stores: the results must agree."""
    bench, tables = Path(sys.executable).with_name("bench"), []
    sweep = ["sweep", "--method", "augmented", "--trials", "8", "--tuning-seeds", "2"]
    for workers in ("1", "2"):
        with tempfile.TemporaryDirectory() as store:
            options = ["--budget", "smoke", "--seeds", "2", "--workers", workers, "--store", store]
            options += ["--set", "dataset.length=256", "--set", "dataset.size=50"]
            outputs = [
                session.run(bench, *verb, *options, "--format", "json", silent=True, stderr=None)
                for verb in (["run"], sweep)
            ]
        cells = [cell for output in outputs for cell in json.loads(str(output))]
        tables.append([cell | {"seconds": None, "run_ids": None} for cell in cells])
    if tables[0] != tables[1]:
        session.error(f"the results differ:\n{tables[0]}\n{tables[1]}")


@nox.session
def tests(session: nox.Session) -> None:
    """Pytest; arguments after `--` go to it."""
    arguments = session.posargs or ["-n", "2", "--dist", "worksteal"]
    session.run(*tool("pytest"), *arguments, env={"OPENBLAS_NUM_THREADS": "1"} | KEEP_MEMORY)


@nox.session
def servers(session: nox.Session) -> None:
    """The tests against Dask, an MLflow server and PostgreSQL, which they start on loopback."""
    session.run(*tool("pytest"), "-m", "servers and not endurance", *session.posargs)


@nox.session(default=False)
def endurance(session: nox.Session) -> None:
    """Commands that are killed at random moments, fill their disk, or lose their servers."""
    session.run(*tool("pytest"), "-m", "endurance", *session.posargs)
