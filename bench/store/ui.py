"""MLflow's web interface on a store."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable

from rffbench.bench.errors import InputError
from rffbench.bench.store.database import connect, is_outdated
from rffbench.bench.store.failures import as_store_errors
from rffbench.bench.store.folder import Folder, sqlite_uri

_LOOPBACK = "127.0.0.1"
_PAGE = "#/experiments/{}/runs?workflowType=machine_learning"


def serve(folder: Folder, port: int, say: Callable[[str], None]) -> int:
    """Serve until interrupted, and return the server's exit status."""
    if folder.server:
        _, experiment = connect(folder, say)
        say(f"Open {folder.server}/{_PAGE.format(experiment)} (the server of MLFLOW_TRACKING_URI)")
        return 0
    folder.check_readable()
    with folder.writing(say) if is_outdated(folder) else as_store_errors(folder):
        _, experiment = connect(folder, say)
    try:
        socket.create_server((_LOOPBACK, port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"--port {port}: cannot be used: {error}") from error

    say(f"Open http://{_LOOPBACK}:{port}/{_PAGE.format(experiment)} (Ctrl-C stops it)")
    command = [sys.executable, "-m", "mlflow", "server", "--host", _LOOPBACK, "--port", str(port)]
    command += ["--backend-store-uri", sqlite_uri(folder.database), "--no-serve-artifacts"]
    # With its defaults, the server is 16 processes and 2.7 GB.
    command += ["--workers", "1", "--uvicorn-opts", "--log-level warning"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with subprocess.Popen(command, env=environment, cwd=folder.root, process_group=0) as server:
        try:
            return server.wait()
        except KeyboardInterrupt:
            os.killpg(server.pid, signal.SIGTERM)  # the server's own child too
            return 0
