"""Open a model file for writing, and change it a whole transaction at a time."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from spamfilter.bayes.params import DEFAULTS, Params
from spamfilter.errors import SpamfilterError
from spamfilter.store import connection as files
from spamfilter.store import faults
from spamfilter.store.loading import Snapshot

_PRAGMAS = (
    "journal_mode = WAL",  # With a write-ahead log, readers never wait.
    "synchronous = NORMAL",
    # Every commit ends in a checkpoint, under the same lock. Otherwise the last to close the file
    # would have much of the log to copy, and would shut readers out meanwhile.
    "wal_autocheckpoint = 1",
    "journal_size_limit = 0",
    "cache_size = -32768",
    "temp_store = MEMORY",
)


class WritableFile:
    """A connection to whichever model is at a path, in the current format.

    If the file is replaced, the next transaction goes to the new one. `connection` then changes,
    so it must not be kept elsewhere.
    """

    connection: sqlite3.Connection

    def __init__(self, path: str, connection: sqlite3.Connection | None = None) -> None:
        """Open the file, creating it if need be, or take over a copy of it in memory."""
        self.path = path
        self._file = files.MEMORY if connection else path
        self._revision: bytes | None = None
        self._connect(connection)

    def prepare(self) -> None:
        """Bring the model up to the current format."""
        files.patiently(self._configure)
        if self._format < files.FORMAT:
            with self.transaction():
                pass

    def close(self) -> None:
        is_stale = True
        with suppress(OSError, SpamfilterError):
            is_stale = self.was_changed_outside()
        (files.disconnect_stale if is_stale else files.disconnect)(self.connection, self._file)

    def snapshot(self, params: Params = DEFAULTS, earlier: Snapshot | None = None) -> Snapshot:
        """Return the model's present state, which is `earlier` if its counts still hold."""
        if earlier and earlier.reuse(lambda: self.connection):
            return earlier
        return Snapshot(self.connection, params, self.path, lambda: self.connection)

    def begin_reading(self) -> bool:
        """Hold one state of the file, with no lock. Return True if it is not the one last seen."""
        self.connection.execute("BEGIN")
        return self._note_revision()

    @contextmanager
    def transaction(self) -> Iterator[bool]:
        """Take the write lock, and yield True if others have changed the model meanwhile."""
        self.connection.rollback()
        try:
            lock = files.patiently(self._begin_writing)
        except OSError as error:
            raise faults.explained(error, self.path) from error
        with lock:
            with self.connection:
                is_changed, rows = self._note_revision(), self.connection.total_changes
                is_migrated = self._migrate()
                yield is_changed
                if is_migrated or self.connection.total_changes != rows:
                    self._revision = files.start_revision(self.connection, self._revision)
            self._mark = files.file_mark(self._file)

    def was_changed_outside(self) -> bool:
        """Tell whether the file was written or replaced since this connection last knew it."""
        return files.file_mark(self._file) != self._mark

    def _connect(self, connection: sqlite3.Connection | None = None) -> None:
        if self._file != files.MEMORY:
            files.create_private(self._file)
        self._mark = files.file_mark(self._file)
        self.connection = connection or files.connect(self._file)
        self._is_configured = False

    def _configure(self) -> None:
        # Anyone else's file is refused untouched.
        self._format = files.stored_format(self.connection, self.path)
        for pragma in _PRAGMAS:
            self.connection.execute(f"PRAGMA {pragma}")
        files.read_revision(self.connection)  # The first read creates the log, which we lock.
        self._is_configured = True

    def _begin_writing(self) -> ExitStack:
        """Begin a transaction, or raise if that means waiting. The result releases the lock."""
        # Another writer's commit looks just like a copy over the file, so both mean a new start.
        if self.was_changed_outside():
            self.close()
            self._connect()
        if not self._is_configured:
            self._configure()
        with ExitStack() as lock:
            lock.enter_context(files.commit_lock(self._file))
            if self.was_changed_outside():
                raise BlockingIOError
            self.connection.execute("BEGIN IMMEDIATE")
            return lock.pop_all()

    def _migrate(self) -> bool:
        if self._format == files.FORMAT:
            return False
        # Of many that start at once, only the first finds the old format and pays for the import.
        found, self._format = files.stored_format(self.connection, self.path), files.FORMAT
        if found < files.FORMAT:
            from spamfilter.store.schema import migrate

            migrate(self.connection, found)
        return found < files.FORMAT

    def _note_revision(self) -> bool:
        before, self._revision = self._revision, files.read_revision(self.connection)
        return before != self._revision
