"""Open a store's Optuna studies."""

from importlib.util import find_spec

from sqlalchemy.exc import SQLAlchemyError

from rffbench.bench.errors import InputError, cause_of
from rffbench.bench.store.folder import Folder
from rffbench.sweeps.studies import Studies


def open_studies(folder: Folder) -> Studies:
    if address := folder.studies:
        if not find_spec("psycopg"):
            raise address.error('needs a driver: in the clone, pip install ".[postgres]"')
        try:
            return Studies.in_postgresql(address.uri)
        except (SQLAlchemyError, ValueError, RuntimeError, ImportError) as error:
            raise address.error(f"cannot be opened: {cause_of(error)}") from None
    try:
        return Studies.in_journal(folder.journal)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder.journal}: is damaged ({error}); move it away, and it is made anew"
        ) from error
