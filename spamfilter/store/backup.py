"""Copy a model that may be in use."""

import os
import sqlite3
import tempfile
from contextlib import closing

from spamfilter.errors import UsageError
from spamfilter.store.connection import connect
from spamfilter.store.creation import create_private
from spamfilter.store.faults import explained
from spamfilter.store.reader import Reader
from spamfilter.store.verification import verify

_SIDE_FILES = ("-wal", "-shm", "-journal")


def backup(path: str, target: str) -> None:
    """Write a consistent copy, which appears under its name only when it is whole."""
    target = os.path.realpath(target)
    _require_free(target, os.path.realpath(path))
    try:
        with (
            closing(Reader(path)) as reader,
            tempfile.TemporaryDirectory(prefix=".backup-", dir=os.path.dirname(target)) as folder,
        ):
            copy = os.path.join(folder, "model.db")
            create_private(copy)

            def copy_if_sound(_: object) -> None:
                verify(reader.require_file(), path)
                _copy(reader.require_file(), copy, target)

            reader.read(copy_if_sound)
            os.replace(copy, target)
    except OSError as error:
        raise explained(OSError(error.errno, error.strerror), target) from error


def _require_free(target: str, model: str) -> None:
    """Only an older copy that nothing has open may be overwritten."""
    if target in [model + suffix for suffix in ("", *_SIDE_FILES)]:
        raise UsageError(f"{target} is the model itself; name another file")
    with closing(Reader(target)) as older:
        older.read(lambda _: None)
    # SQLite would apply another file's log to the copy.
    for side_file in [target + suffix for suffix in _SIDE_FILES]:
        if os.path.exists(side_file):
            raise UsageError(f"{target} is in use, as {side_file} exists; name another file")


def _copy(source: sqlite3.Connection, path: str, shown_as: str) -> None:
    try:
        with closing(connect(path, "mode=rw", 0)) as copy:
            source.backup(copy)
            # With no log beside it, the copy can be renamed over one that is being read.
            copy.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.Error as error:
        raise explained(error, shown_as) from error
