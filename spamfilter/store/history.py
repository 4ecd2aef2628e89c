"""Where training has seen each message, from which it can tell what the user has done since."""

import os
import sqlite3
from collections.abc import Iterable
from typing import Any, NamedTuple

from spamfilter.store.statistics import has_history
from spamfilter.store.writer import Writer

_IN_FOLDER = "folder = (SELECT id FROM folders WHERE folders.key = ?)"


class Copy(NamedTuple):
    """A message in a folder."""

    folder: str  # The folder's key.
    role: str
    key: int  # The source's key.
    marks: str  # Its junk keyword, and whether it was answered or flagged.


class Arrival(NamedTuple):
    """What the filter made of a message when training first saw it."""

    verdict: str | None  # None for mail that was there before the filter.
    log_ratio: float  # The log likelihood ratio, which is the log odds less the prior's.
    waiting: str | None = None  # Why it has not been learned, if it has not.
    expected_in: str | None = None  # The key of a folder to which `sort` is moving it.


def marks_by_key(connection: sqlite3.Connection | None, folder: str) -> dict[int, str]:
    """Return the marks of the copies that are known in the folder with this key."""
    if connection is None or not has_history(connection):
        return {}
    query = f"SELECT key, marks FROM copies WHERE {_IN_FOLDER}"
    return dict(connection.execute(query, [os.fsencode(folder)]))


def drop_ham(writer: Writer) -> None:
    """Drop all that was learned as ham and all history, so that the next training is a first."""
    with writer.transaction():
        for statement in (
            "DELETE FROM tokens WHERE NOT spam_messages",
            "UPDATE tokens SET ham_weight = 0, ham_messages = 0",
            "UPDATE fields SET ham_weight = 0, ham_messages = 0",
            "DELETE FROM measurements WHERE label = 'ham'",
            "DELETE FROM messages WHERE label = 'ham'",
            "UPDATE messages SET score = NULL",
            "DELETE FROM state WHERE name IN ('ham', 'scale', 'offset')",
            "DELETE FROM folders",
            "DELETE FROM copies",
            "DELETE FROM arrivals",
        ):
            writer.connection.execute(statement)


class History:
    """The tables `folders`, `copies` and `arrivals`. Changes wait in memory until `save`.

    Folder keys are stored as bytes, since a path need not be valid UTF-8.
    """

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._folders: dict[str, tuple[str, bool]] = {}
        self._copies: list[tuple[bytes, Copy]] = []
        self._gone: list[tuple[str, int]] = []
        self._arrivals: dict[bytes, Arrival] = {}
        self._erased: list[bytes] = []

    def trained_folders(self) -> set[str]:
        """Return the keys of the folders whose first training is complete."""
        rows = self._writer.connection.execute("SELECT key FROM folders WHERE is_trained")
        return {os.fsdecode(key) for (key,) in rows}

    def marks_by_key(self, folder: str) -> dict[int, str]:
        return marks_by_key(self._writer.connection, folder)

    def told_keys(self, folder: str, label: str) -> set[int]:
        """Return the keys of the copies that the user has already said have this label."""
        query = "SELECT copies.key FROM copies JOIN messages USING (identity)"
        rows = self._of_folder(query, folder, "AND label = ? AND basis = 'told'", label)
        return {key for (key,) in rows}

    def stale_keys(self, tokenizer: int) -> set[int]:
        """Return the keys of the copies whose message another tokenizer read."""
        query = "SELECT key FROM messages CROSS JOIN copies USING (identity) WHERE tokenizer != ?"
        return {key for (key,) in self._writer.connection.execute(query, [tokenizer])}

    def identity_at(self, folder: str, key: int) -> bytes:
        query = "SELECT identity FROM copies"
        return bytes(self._of_folder(query, folder, "AND copies.key = ?", key)[0][0])

    def standings(self, folder: str) -> dict[int, tuple[bytes, float | None, str | None]]:
        """Return the identity, log likelihood ratio and basis of each copy's message, by key.

        The ratio is the one from before the message was learned, if there was one.
        """
        rows = self._of_folder(
            "SELECT copies.key, identity, ifnull(log_ratio,"
            " score * (SELECT value FROM state WHERE name = 'scale')), basis FROM copies"
            " LEFT JOIN messages USING (identity) LEFT JOIN arrivals USING (identity)",
            folder,
        )
        return {row[0]: row[1:] for row in rows}

    def _of_folder(self, select: str, folder: str, more: str = "", *values: object) -> list[Any]:
        query = f"{select} WHERE {_IN_FOLDER} {more}"
        return self._writer.connection.execute(query, [os.fsencode(folder), *values]).fetchall()

    def copies(self, identity: bytes) -> list[Copy]:
        """Return a message's saved copies."""
        rows = self._writer.connection.execute(
            "SELECT folders.key, role, copies.key, marks FROM copies"
            " JOIN folders ON folders.id = folder WHERE identity = ?",
            [identity],
        )
        return [Copy(os.fsdecode(folder), *rest) for folder, *rest in rows]

    def arrival(self, identity: bytes) -> Arrival | None:
        if identity in self._arrivals:
            return self._arrivals[identity]
        query = "SELECT verdict, log_ratio, waiting, expected_in FROM arrivals WHERE identity = ?"
        row = self._writer.connection.execute(query, [identity]).fetchone()
        return Arrival(row[0], row[1], row[2], row[3] and os.fsdecode(row[3])) if row else None

    def unlearned_identities(self) -> set[bytes]:
        query = "SELECT identity FROM arrivals WHERE waiting IS NOT NULL"
        return {identity for (identity,) in self._writer.connection.execute(query)}

    def misplaced(self) -> dict[int, tuple[bytes, str | None, float | None]]:
        """Return the copies that are waiting, or lie in an inbox though the user called them spam.

        Each, by its key, has its identity and, if it waits, the reason and log likelihood ratio.
        """
        rows = self._writer.connection.execute(
            "SELECT copies.key, identity, waiting, log_ratio FROM ("
            "  SELECT identity, waiting, log_ratio FROM arrivals WHERE waiting IS NOT NULL"
            "   AND NOT EXISTS (SELECT 1 FROM messages WHERE identity = arrivals.identity)"
            "  UNION ALL SELECT identity, NULL, NULL FROM messages"
            "   WHERE label = 'spam' AND basis IN ('told', 'user')"
            ") CROSS JOIN copies USING (identity)"
            " WHERE waiting IS NOT NULL OR folder IN (SELECT id FROM folders WHERE role = 'inbox')"
        )
        return {row[0]: row[1:] for row in rows}

    def spam_verdicts(self) -> tuple[int, int]:
        """Count the mail called spam that went to Junk and stayed there, and the rest of it."""
        filed, called = self._writer.connection.execute(
            "SELECT total(label = 'spam' OR waiting = 'unconfirmed'), count(*) FROM arrivals"
            " LEFT JOIN messages USING (identity) WHERE verdict = 'spam'"
        ).fetchone()
        return int(filed), called - int(filed)

    def note_folder(self, folder: str, role: str, *, is_trained: bool) -> None:
        self._folders[folder] = role, is_trained

    def note_copy(self, identity: bytes, copy: Copy) -> None:
        """Record a copy, unless it has no lasting place, as on a pipe."""
        if copy.folder and copy.key:
            self._folders.setdefault(copy.folder, (copy.role, False))
            self._copies.append((identity, copy))

    def note_gone(self, folder: str, keys: Iterable[int]) -> None:
        self._gone += [(folder, key) for key in keys]

    def note_arrival(self, identity: bytes, arrival: Arrival) -> None:
        self._arrivals[identity] = arrival

    def expect_move(self, identity: bytes, folder: str) -> None:
        """Record that the program, and not the user, is about to move a message to this folder."""
        arrival = self.arrival(identity) or Arrival(None, 0.0)
        self.note_arrival(identity, arrival._replace(expected_in=folder))

    def erase(self, identity: bytes) -> None:
        """Drop all that is known of a message, so that it is new when it is next seen."""
        self._erased.append(identity)

    @property
    def unsaved(self) -> int:
        """The number of changes that `save` would write."""
        changes = (self._folders, self._copies, self._gone, self._arrivals, self._erased)
        return sum(map(len, changes))

    def save(self) -> None:
        """Write the changes, inside the caller's transaction."""
        connection = self._writer.connection
        for table in ("copies", "arrivals"):
            connection.executemany(f"DELETE FROM {table} WHERE identity = ?", zip(self._erased))
        ids = {}
        for folder, (role, is_trained) in self._folders.items():
            key = os.fsencode(folder)
            connection.execute(
                "INSERT INTO folders (key, role, is_trained) VALUES (?, ?, ?) ON CONFLICT (key) DO"
                " UPDATE SET role = excluded.role, is_trained = is_trained OR excluded.is_trained",
                [key, role, is_trained],
            )
            (ids[folder],) = connection.execute(
                "SELECT id FROM folders WHERE key = ?", [key]
            ).fetchone()
        connection.executemany(
            f"DELETE FROM copies WHERE {_IN_FOLDER} AND key = ?",
            [(os.fsencode(folder), key) for folder, key in self._gone],
        )
        connection.executemany(
            "REPLACE INTO copies VALUES (?, ?, ?, ?)",
            sorted((ids[one.folder], one.key, key, one.marks) for key, one in self._copies),
        )
        connection.executemany(
            "INSERT INTO arrivals (identity, verdict, log_ratio, waiting, expected_in)"
            " VALUES (?, ?, ?, ?, ?) ON CONFLICT (identity) DO UPDATE"
            " SET waiting = excluded.waiting, expected_in = excluded.expected_in",
            [
                (identity, *one[:3], one.expected_in and os.fsencode(one.expected_in))
                for identity, one in self._arrivals.items()
            ],
        )
        for changes in (self._folders, self._copies, self._gone, self._arrivals, self._erased):
            changes.clear()
