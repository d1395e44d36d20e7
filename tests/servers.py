"""Real servers on loopback, each a child of the tests."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

PASSWORD = "s3cret-word"


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def can_mount():
    """In a mount namespace of a process's own, which changes nothing for any other."""
    attempt = ["unshare", "-rm", "mount", "-t", "tmpfs", "none", tempfile.gettempdir()]
    return shutil.which("unshare") and not subprocess.run(attempt, capture_output=True).returncode


@contextmanager
def running(*command, stop=signal.SIGKILL, **options):
    with subprocess.Popen(list(map(str, command)), process_group=0, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, stop)


@contextmanager
def dask_cluster(home, workers=2, hidden=None, **environment):
    """Its address and its scheduler. Where it can, it hides a folder from the workers."""
    port = free_port()
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host", "127.0.0.1"]
    worker = [*dask, "worker", address, *quiet, "--nthreads", 1, "--nworkers", workers]
    if hidden and can_mount():
        worker = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none "$0" && "$@"', hidden, *worker]
    elif hidden:
        warnings.warn("cannot mount, so the workers see the client's files", stacklevel=1)
    environment = {"DASK_TEMPORARY_DIRECTORY": str(home), **environment}
    options = {"cwd": home, "env": os.environ | environment}
    with (
        running(*dask, "scheduler", *quiet, "--port", port, **options) as scheduler,
        running(*worker, **options),
    ):
        yield address, scheduler


def await_workers(address, count=2):
    from distributed import Client

    with Client(address, timeout=90, set_as_default=False) as client:
        client.wait_for_workers(count, timeout=90)


@contextmanager
def mlflow_server(home, database):
    """Its port, and its process."""
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", port]
    command += ["--backend-store-uri", f"sqlite:///{database}", "--workers", 1]
    command += ["--artifacts-destination", home, "--uvicorn-opts", "--log-level warning"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with running(*command, cwd=home, env=environment) as server:
        yield port, server


@contextmanager
def postgresql():
    """Its URI, with a password."""
    found = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    if not (initdb := next(filter(None, found), None)):
        pytest.skip("PostgreSQL's initdb is not on the PATH")
    port, programs = free_port(), Path(initdb).resolve().parent
    user = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}  # it refuses to be root
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (home / "password").write_text(PASSWORD)
        if user:
            shutil.chown(home, "nobody")
        login = ["-U", "team", "-A", "scram-sha-256", "--pwfile", home / "password"]
        data = ["-D", home / "data"]
        making = [programs / "initdb", *data, *login, "--no-sync", "--no-locale", "-E", "UTF8"]
        subprocess.run(making, check=True, stdout=subprocess.DEVNULL, **user)
        serving = [programs / "postgres", *data, "-h", "127.0.0.1", "-p", port, "-k", home, "-F"]
        stack.enter_context(running(*serving, stop=signal.SIGINT, **user))
        ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
        eventually(lambda: not subprocess.run(ready).returncode)
        yield f"postgresql://team:{PASSWORD}@127.0.0.1:{port}/postgres"
