"""The team's servers that the environment names."""

import os
import re

from rffbench.bench.addresses import Address

# `mlflow.set_tracking_uri` leaves such a value behind, as in a notebook that looks at a store.
_LOCAL = re.compile(r"sqlite:|file:|[A-Za-z]:[\\/]|[^:]*$")


def mlflow_server() -> Address | None:
    uri = os.environ.get("MLFLOW_TRACKING_URI", "").strip()
    if _LOCAL.match(uri):
        return None
    address = Address("MLFLOW_TRACKING_URI", uri.rstrip("/"))
    return _checked(address, "https?", "an MLflow server, as http://HOST:PORT or https://HOST")


def optuna_database() -> Address | None:
    if not (uri := os.environ.get("BENCH_OPTUNA_STORAGE", "").strip()):
        return None
    address = Address("BENCH_OPTUNA_STORAGE", uri)
    return _checked(address, r"postgresql(\+psycopg)?", "postgresql://USER@HOST:PORT/DATABASE")


def _checked(address: Address, scheme: str, wanted: str) -> Address:
    if not re.match(f"{scheme}://", address.uri):
        raise address.error(f"should be {wanted}; or unset it to use the store's folder")
    address.check_login()
    return address
