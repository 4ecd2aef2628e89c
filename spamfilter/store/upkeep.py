"""Verify, copy and replace a whole model file."""

import os
import sqlite3
import tempfile
from contextlib import closing

from sqlite_utils import Database

from spamfilter.errors import UsageError
from spamfilter.store.connection import (
    APPLICATION_ID,
    DamagedError,
    connect,
    explained,
)
from spamfilter.store.reader import Reader
from spamfilter.store.writer import PATIENCE_SECONDS, Writer, open_writer

_CONTRADICTIONS = {
    "the message totals differ from the messages": """
        SELECT 1 FROM (SELECT 'ham' AS name UNION SELECT 'spam') LEFT JOIN state USING (name)
        WHERE ifnull(value, 0) != (SELECT count(*) FROM messages WHERE label = name)""",
    "the field totals differ from the tokens": """
        SELECT 1 FROM (
            SELECT field, ham_weight, spam_weight FROM tokens
            UNION ALL SELECT field, -ham_weight, -spam_weight FROM fields
        ) GROUP BY field HAVING sum(ham_weight) OR sum(spam_weight)""",
    "a token is in more messages than its field": """
        SELECT 1 FROM tokens JOIN fields USING (field)
        WHERE tokens.ham_messages > fields.ham_messages
           OR tokens.spam_messages > fields.spam_messages""",
}


def check(reader: Reader) -> None:
    """Raise if SQLite finds the file damaged, or if its tables contradict each other."""

    def verify(_: object) -> None:
        db = Database(reader.require_file(), execute_plugins=False)
        (finding,) = db.execute("PRAGMA integrity_check(1)").fetchone()
        if finding != "ok":
            raise DamagedError(reader.path, finding.splitlines()[-1])
        for contradiction, query in _CONTRADICTIONS.items():
            if db.execute(query).fetchone():
                raise DamagedError(reader.path, contradiction)

    reader.read(verify)


def backup(reader: Reader, target: str) -> None:
    """Write a consistent copy, which appears under its name only when it is whole."""
    target = os.path.realpath(target)
    if target == os.path.realpath(reader.path):
        raise UsageError(f"{target} is the model itself; name another file")
    check(reader)
    try:
        if os.path.exists(target):
            # Only an older copy may be overwritten.
            Reader(target).read(lambda _: None)
            if os.path.exists(f"{target}-wal") or not os.path.isfile(target):
                raise UsageError(f"{target} is in use, or is no plain file; name another")
        with tempfile.TemporaryDirectory(prefix=".backup-", dir=os.path.dirname(target)) as folder:
            copy = os.path.join(folder, "model.db")
            os.close(os.open(copy, os.O_CREAT | os.O_RDONLY, 0o600))
            reader.read(lambda _: _copy(reader.require_file(), copy, target))
            os.replace(copy, target)
    except OSError as error:
        raise explained(OSError(error.errno, error.strerror), target) from error


def _copy(source: sqlite3.Connection, path: str, shown_as: str) -> None:
    try:
        with closing(connect(path, "mode=rw", PATIENCE_SECONDS)) as copy:
            source.backup(copy)
            # With no log beside it, the copy can be renamed over one that is being read.
            copy.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.Error as error:
        raise explained(error, shown_as) from error


def is_damaged(path: str) -> bool:
    """Whether the file is a model of ours, but damaged. Raises if it is anything but a model."""
    try:
        with closing(Reader(path)) as reader:
            if reader.read(lambda _: reader.connection):
                check(reader)
    except DamagedError:
        with open(path, "rb") as file:
            if int.from_bytes(file.read(72)[68:]) == APPLICATION_ID:
                return True
        raise
    return False


def replace(path: str, rebuilt: Writer) -> None:
    """Put a rebuilt model in place in one transaction, so running programs just see it change."""
    rebuilt.connection.rollback()
    if is_damaged(path):
        with closing(connect(path, "mode=rw", PATIENCE_SECONDS)) as connection:
            # This lets SQLite open a file that was cut short.
            connection.execute("PRAGMA writable_schema = ON")
            _overwrite(connection, path, rebuilt)
        return
    with open_writer(path) as current:
        state = dict(current.connection.execute("SELECT name, value FROM state"))
        rebuilt.choose_prior(state.get("prior"), state.get("prior_until", 0.0))
        _overwrite(current.connection, path, rebuilt)


def _overwrite(connection: sqlite3.Connection, path: str, rebuilt: Writer) -> None:
    try:
        rebuilt.connection.backup(connection)
    except sqlite3.Error as error:
        raise explained(error, path) from error
