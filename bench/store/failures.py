"""One message for a store that fails, whichever library was writing to it."""

import errno
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rffbench.bench.errors import InputError, cause_of, root_cause

if TYPE_CHECKING:
    from rffbench.bench.store.folder import Folder

_OF_DISKS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO, errno.EACCES)
_GO_ON = "Finished trials are kept, and the same command goes on from them"


@contextmanager
def as_store_errors(folder: "Folder") -> Iterator[None]:
    logger = logging.getLogger("mlflow.store.db.utils")  # it logs a traceback, and then raises
    logger.addFilter(_has_no_traceback)
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = root_cause(error)
        library = type(error).__module__.partition(".")[0]
        if folder.server and library in ("mlflow", "requests"):
            raise folder.server.error(f"failed: {cause_of(error)}. {_GO_ON}") from None
        if folder.studies and library in ("optuna", "sqlalchemy") and not _is_of_disk(cause):
            raise folder.studies.error(f"failed: {cause_of(error)}. {_GO_ON}") from None
        if _is_of_disk(cause):
            problem = f"cannot be written: {cause_of(error)}. {_GO_ON}"
            raise InputError(f"store {folder.root}: {problem}") from error
        raise
    finally:
        logger.removeFilter(_has_no_traceback)


def _has_no_traceback(record: logging.LogRecord) -> bool:
    return not record.exc_info


def _is_of_disk(error: BaseException) -> bool:
    return isinstance(error, sqlite3.DatabaseError) or getattr(error, "errno", 0) in _OF_DISKS
