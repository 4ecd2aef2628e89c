"""Open a model for writing, and turn what goes wrong into named faults."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from spamfilter.errors import StorageError
from spamfilter.store import connection as files
from spamfilter.store import faults
from spamfilter.store.reader import Reader
from spamfilter.store.writer import Writer


def open_writer(path: str) -> AbstractContextManager[Writer]:
    """Open the model at `path`, or `MEMORY`, creating it if need be."""
    return _writing(path, None)


def open_existing(path: str) -> AbstractContextManager[Writer]:
    """Open the model for work that is not worth creating it for: a missing one stays missing."""
    return open_writer(path) if os.path.exists(path) else open_scratch_copy(path)


def open_scratch_copy(path: str, *, must_exist: bool = False) -> AbstractContextManager[Writer]:
    """Open a copy in memory of the model at `path`, which is only read."""
    copy, original = files.connect(files.MEMORY), Reader(path)

    def fill(_: object) -> None:
        if must_exist or original.connection:
            original.require_file().backup(copy)

    try:
        original.read(fill)
    except BaseException:
        copy.close()
        raise
    return _writing(path, copy)


@contextmanager
def _writing(path: str, copy: sqlite3.Connection | None) -> Iterator[Writer]:
    try:
        writer = Writer(path, copy)
    except (sqlite3.Error, OSError) as error:
        raise faults.explained(error, path) from error
    with closing(writer):
        try:
            try:
                writer.prepare()
                yield writer
            except faults.BAD_VALUE_ERRORS:
                faults.verify(writer.connection, path)  # The file is blamed only if it is to blame.
                raise
        except (sqlite3.Error, faults.DamagedError, StorageError) as error:
            fault = faults.explained(error, path)
            if writer.was_changed_outside() and _is_harmless(fault, writer):
                raise faults.replaced(path) from error
            raise fault from error


def _is_harmless(fault: Exception, writer: Writer) -> bool:
    """Tell whether a fault came from reading a file that has since been replaced by a sound one."""
    if not (isinstance(fault, faults.DamagedError) or writer.was_renamed_over()):
        return False
    reader = Reader(writer.path)
    reader.read(lambda _: faults.verify(reader.require_file(), writer.path))
    return True
