"""Change a model file, a whole transaction at a time."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from spamfilter.bayes.calibration import Observation
from spamfilter.bayes.model import Model, Tokens
from spamfilter.bayes.params import LABELS
from spamfilter.features.metadata import NAMES
from spamfilter.features.tokenizer import FIELDS, VERSION
from spamfilter.store import loading
from spamfilter.store.connection import FORMAT, stored_format
from spamfilter.store.locking import patiently

_PRUNE_TO = 0.8  # Of the cap, which leaves new tokens room to prove themselves.


class Record(NamedTuple):
    """What is kept of a learned message."""

    label: int
    weight: int  # What can be taken back.
    score: float | None  # Before it was learned; None where that is no use to calibration.
    mix: float  # The share of spam in the messages learned just before it.
    fingerprint: int  # Of a file that held it, which need not be read again.


class Writer:
    def __init__(self, connection: sqlite3.Connection, path: str) -> None:
        self.connection = connection
        self._path = path
        self._seen_version: object = None
        patiently(self._prepare)

    def _prepare(self) -> None:
        execute = self.connection.execute
        stored_format(self.connection, self._path)  # Anyone else's file is refused untouched.
        execute("PRAGMA journal_mode = WAL")  # With a write-ahead log, readers never wait.
        execute("PRAGMA synchronous = NORMAL")
        # Otherwise the last to close the file empties the log into it, and shuts readers out.
        execute("PRAGMA wal_autocheckpoint = 1")
        execute("PRAGMA journal_size_limit = 0")
        execute("PRAGMA cache_size = -32768")
        execute("PRAGMA temp_store = MEMORY")
        if stored_format(self.connection, self._path) < FORMAT:
            self._migrate()

    def _migrate(self) -> None:
        with self.transaction():
            # Of many that start at once, only the first pays for this slow import.
            if (found_format := stored_format(self.connection, self._path)) < FORMAT:
                from spamfilter.store.schema import migrate

                migrate(self.connection, found_format)

    def begin_reading(self) -> bool:
        """Hold one state of the file, with no lock. True if it is not the one last seen."""
        self.connection.execute("BEGIN")
        return self._changed()

    @contextmanager
    def transaction(self) -> Iterator[bool]:
        """Take the write lock. Gives True if others have changed the file meanwhile."""
        self.connection.rollback()
        with self.connection:
            patiently(lambda: self.connection.execute("BEGIN IMMEDIATE"))
            yield self._changed()

    def _changed(self) -> bool:
        before = self._seen_version
        self._seen_version = self.connection.execute("PRAGMA data_version").fetchone()
        return bool(before != self._seen_version)

    def record(self, identity: bytes) -> Record | None:
        """What another tokenizer made of a message is unknown, so none of it can be taken back."""
        row = self.connection.execute(
            "SELECT label = 'spam', weight * (tokenizer = ?), score, mix, fingerprint"
            " FROM messages WHERE identity = ?",
            [VERSION, identity],
        ).fetchone()
        return Record(*row) if row else None

    def known_files(self) -> list[tuple[bytes, int, int]]:
        """The identity, label and fingerprint of every learned message."""
        query = "SELECT identity, label = 'spam', fingerprint FROM messages"
        return self.connection.execute(query).fetchall()

    def recent_labels(self, limit: int) -> list[int]:
        """Oldest first."""
        query = "SELECT label = 'spam' FROM messages ORDER BY id DESC LIMIT ?"
        return [label for (label,) in self.connection.execute(query, [limit])][::-1]

    def observations(self, limit: int) -> list[Observation]:
        return self.connection.execute(
            "SELECT label = 'spam', score, mix FROM messages WHERE score IS NOT NULL"
            " ORDER BY id DESC LIMIT ?",
            [limit],
        ).fetchall()

    def save_records(self, records: dict[bytes, Record | None]) -> None:
        self.connection.executemany(
            "DELETE FROM messages WHERE identity = ?",
            [(identity,) for identity, record in records.items() if not record],
        )
        self.connection.executemany(
            "REPLACE INTO messages (identity, label, weight, score, mix, fingerprint, tokenizer)"
            f" VALUES (?, ?, ?, ?, ?, ?, {VERSION})",
            [(key, LABELS[record.label], *record[1:]) for key, record in records.items() if record],
        )

    def save_fingerprints(self, fingerprints: dict[bytes, int]) -> None:
        query = "UPDATE messages SET fingerprint = ?2 WHERE identity = ?1"
        self.connection.executemany(query, fingerprints.items())

    def save_model(self, model: Model, changed: Tokens) -> None:
        """Write the totals, and the counts of the tokens that have changed."""
        execute_many = self.connection.executemany
        for name, field, tokens in zip(FIELDS, model.fields, changed, strict=True):
            # Rows in key order fill the pages in turn.
            rows = list(field.rows(sorted(tokens)))
            execute_many(
                f"REPLACE INTO tokens VALUES ('{name}', ?, ?, ?, ?, ?)",
                [row for row in rows if row[3] or row[4]],
            )
            execute_many(
                f"DELETE FROM tokens WHERE field = '{name}' AND token = ?",
                [row[:1] for row in rows if not (row[3] or row[4])],
            )
        execute_many(
            "REPLACE INTO fields VALUES (?, ?, ?, ?, ?)",
            [(name, *field.totals) for name, field in zip(FIELDS, model.fields, strict=True)],
        )
        execute_many(
            "REPLACE INTO measurements VALUES (?, ?, ?, ?, ?)",
            [
                (name, label, *sums)
                for label, of_class in zip(LABELS, model.gaussian.sums, strict=True)
                for name, sums in zip(NAMES, of_class, strict=True)
            ],
        )
        ham, spam = model.messages
        self.save_state(
            ham=ham, spam=spam, scale=model.scale, offset=model.offset, last_training=time.time()
        )

    def save_state(self, **values: float | None) -> None:
        self.connection.executemany("REPLACE INTO state VALUES (?, ?)", values.items())

    def choose_prior(self, prior: float | None, until: float = 0.0) -> None:
        with self.transaction():
            self.save_state(prior=prior, prior_until=until)

    def prune(self, max_tokens: int) -> bool:
        """If there are too many tokens, drop those that took the least part in mending errors."""
        tokens = loading.count_tokens(self.connection)
        if tokens <= max_tokens:
            return False
        # Ties go by length: by name, whole fields and alphabets would be lost first.
        self.connection.execute(
            "DELETE FROM tokens WHERE (field, token) IN (SELECT field, token FROM tokens"
            " ORDER BY (ham_weight + spam_weight) * (ham_messages + spam_messages),"
            " length(token) DESC LIMIT ?)",
            [tokens - int(max_tokens * _PRUNE_TO)],
        )
        self.connection.execute(
            "UPDATE fields SET (ham_weight, spam_weight) = (SELECT total(ham_weight),"
            " total(spam_weight) FROM tokens WHERE tokens.field = fields.field)"
        )
        return True
