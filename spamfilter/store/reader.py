"""Read a model without ever changing it, or waiting for those who do."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from spamfilter.bayes.model import Model
from spamfilter.errors import InputError
from spamfilter.features.vectorizer import Features
from spamfilter.store import faults
from spamfilter.store.connection import connect, file_status, stored_format
from spamfilter.store.loading import Snapshot, empty_model

Result = TypeVar("Result")

# Writers do not block readers; this covers the instant in which the last one tidies up.
_PATIENCE_SECONDS = 1.0
_ATTEMPTS = 6
_PAUSE_SECONDS = 0.002
_UNLOCKED = "immutable=1"


class Reader:
    """Follows a model file as it is created, trained or replaced. A missing one reads as empty."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.connection: sqlite3.Connection | None = None
        self._snapshot: Snapshot | None = None
        self._opened_as: tuple[str, object] | None = None
        self._version: object = None

    def read(self, use: Callable[[Model], Result], messages: Sequence[Features] = ()) -> Result:
        """Call `use` with one consistent state of the model, able to score those messages."""

        def fetch_and_use(snapshot: Snapshot | None) -> Result:
            if snapshot is None:
                return use(empty_model())
            for features in messages:
                snapshot.fetch(features)
            return use(snapshot.model)

        return self._read_patiently(fetch_and_use)

    def read_whole(self, messages: int) -> Model | None:
        """Give the model with all of its tokens, if that is quicker for so many messages."""

        def load(snapshot: Snapshot | None) -> Model | None:
            if snapshot is None:
                return empty_model()
            snapshot.expect(messages)
            return snapshot.model if snapshot.is_whole else None

        return self._read_patiently(load)

    def _read_patiently(self, use: Callable[[Snapshot | None], Result]) -> Result:
        may_write = True
        failure = None
        for attempt in range(_ATTEMPTS):
            try:
                access = self._access(may_write)
                result = self._read(use, access)
                # Only a file that is read without locks can change underfoot.
                if access[0] != _UNLOCKED or access == self._access(may_write):
                    return result
                failure = None
            except (sqlite3.Error, OSError, faults.DamagedError, *faults.BAD_VALUE_ERRORS) as error:
                with_locks = self._opened_as and self._opened_as[0] != _UNLOCKED
                self.close()
                failure = error
                if faults.is_busy(error) or (with_locks and isinstance(error, faults.DamagedError)):
                    break
                # A writer may have been starting or ending, or the side files may not fit the disk.
                may_write = False
                time.sleep(attempt * _PAUSE_SECONDS)
        raise faults.explained(failure, self.path) if failure else faults.locked(self.path)

    def require_file(self) -> sqlite3.Connection:
        """The connection, for use inside `read`, where a missing model is a fault."""
        if self.connection is None:
            raise InputError(f"there is no model at {self.path}; make one with `spamfilter train`")
        return self.connection

    def close(self) -> None:
        if self.connection:
            self.connection.close()
        self.connection = self._opened_as = self._version = None
        self._snapshot = None

    def _access(self, may_write: bool) -> tuple[str, object]:
        """How to open the file, and a mark that changes when it must be opened again."""
        status = file_status(self.path)
        if status is None:
            return "", None
        # SQLite's locks need side files, which it keeps beside the target of a link.
        path = os.path.realpath(self.path) if os.path.islink(self.path) else self.path
        if may_write and os.access(path, os.W_OK) and os.access(os.path.dirname(path), os.W_OK):
            return "mode=rw", status.st_ino
        log = file_status(f"{path}-wal")
        if log and log.st_size and os.path.exists(f"{path}-shm"):
            return "mode=ro", status.st_ino
        return _UNLOCKED, (status.st_ino, status.st_size, status.st_mtime_ns)

    def _read(self, use: Callable[[Snapshot | None], Result], access: tuple[str, object]) -> Result:
        if access != self._opened_as:
            self.close()
            if access[0]:
                self.connection = connect(self.path, access[0], _PATIENCE_SECONDS)
                self.connection.execute("PRAGMA query_only = ON")
            self._opened_as = access
        connection = self.connection
        if connection is None:
            return use(self._snapshot)
        connection.execute("BEGIN")
        try:
            version = connection.execute("PRAGMA data_version").fetchone()
            if version != self._version:
                if not stored_format(connection, self.path):
                    self.close()
                    return use(self._snapshot)
                self._snapshot, self._version = Snapshot(connection), version
            return use(self._snapshot)
        finally:
            if self.connection:
                connection.rollback()
