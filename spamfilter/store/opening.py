"""Open a model for writing, and turn what goes wrong into named faults."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from spamfilter.bayes.model import Model
from spamfilter.store import faults
from spamfilter.store.connection import MEMORY, connect
from spamfilter.store.creation import create_private
from spamfilter.store.locking import TURN_SECONDS
from spamfilter.store.reader import Reader
from spamfilter.store.verification import verify
from spamfilter.store.writer import Writer


@contextmanager
def open_writer(path: str) -> Iterator[Writer]:
    """Open the model at `path`, or `MEMORY`, creating it if need be."""
    try:
        if path != MEMORY:
            create_private(path)
        connection = connect(path, "mode=rw", TURN_SECONDS)
    except (sqlite3.Error, OSError) as error:
        raise faults.explained(error, path) from error
    with _writing(connection, path) as writer:
        yield writer


@contextmanager
def open_scratch_copy(path: str) -> Iterator[Writer]:
    """A copy in memory of the model at `path`, which is only read, and need not exist."""
    copy = connect(MEMORY, "", 0)

    def fill(_: Model) -> None:
        if original.connection:
            original.connection.backup(copy)

    with closing(Reader(path)) as original:
        original.read(fill)
    with _writing(copy, path) as writer:
        yield writer


def open_existing(path: str) -> AbstractContextManager[Writer]:
    """For work that is not worth creating a model for: a missing one stays missing."""
    return open_writer(path) if os.path.exists(path) else open_scratch_copy(path)


@contextmanager
def _writing(connection: sqlite3.Connection, path: str) -> Iterator[Writer]:
    with closing(connection):
        try:
            try:
                yield Writer(connection, path)
            except faults.BAD_VALUE_ERRORS:
                verify(connection, path)  # Blame the file only if it is to blame.
                raise
        # SQLite's complaint about a damaged schema quotes it, and may not be UTF-8.
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise faults.explained(error, path) from error
