"""Replace the whole of a model, even a damaged one."""

import os
import sqlite3
from contextlib import closing, suppress

from spamfilter.errors import StorageError
from spamfilter.store import faults
from spamfilter.store.connection import APPLICATION_ID, FORMAT, connect
from spamfilter.store.loading import read_state
from spamfilter.store.locking import TURN_SECONDS, patiently
from spamfilter.store.opening import open_writer
from spamfilter.store.reader import Reader
from spamfilter.store.writer import Writer

_FORMAT_IN_HEADER = slice(60, 64)
_OWNER_IN_HEADER = slice(68, 72)


def require_replaceable(path: str) -> None:
    """Raise unless `path` is free, or is a model of ours that may be written."""
    try:
        with closing(Reader(path)) as reader:
            reader.read(lambda _: None)
    except faults.DamagedError:
        # SQLite may not get as far as saying whose file it is.
        with open(path, "rb") as file:
            header = file.read(_OWNER_IN_HEADER.stop)
        if int.from_bytes(header[_OWNER_IN_HEADER]) != APPLICATION_ID:
            raise faults.foreign(path) from None
        if (found_format := int.from_bytes(header[_FORMAT_IN_HEADER], signed=True)) > FORMAT:
            raise faults.too_new(path, found_format, FORMAT) from None
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise StorageError(f"cannot use {path}: {faults.REFUSED}")


def replace(path: str, rebuilt: Writer) -> None:
    """Put a rebuilt model in place in one transaction, so running programs just see it change."""
    require_replaceable(path)
    try:
        with open_writer(path) as current:
            _overwrite(current.connection, path, rebuilt)
    except faults.DamagedError:
        with closing(connect(path, "mode=rw", TURN_SECONDS)) as connection:
            # This lets SQLite open a file that was cut short.
            connection.execute("PRAGMA writable_schema = ON")
            _overwrite(connection, path, rebuilt)


def _overwrite(connection: sqlite3.Connection, path: str, rebuilt: Writer) -> None:
    with suppress(sqlite3.DatabaseError, ValueError):  # Damage may have taken the prior.
        state = read_state(connection)
        if 0 < state.get("prior", 0) < 1:
            rebuilt.choose_prior(state["prior"], state.get("prior_until", 0.0))
    rebuilt.connection.rollback()
    try:
        patiently(lambda: rebuilt.connection.backup(connection, progress=_raise_if_busy))
    except sqlite3.Error as error:
        raise faults.explained(error, path) from error


def _raise_if_busy(status: int, _remaining: int, _total: int) -> None:
    """Left to itself, Python's backup waits for a lock for ever."""
    error = sqlite3.OperationalError()
    error.sqlite_errorcode = status
    if faults.is_busy(error):
        raise error
