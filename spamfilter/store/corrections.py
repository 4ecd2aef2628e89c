"""Where the messages in a personal model came from, so that later mail from there is recognised."""

import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

from spamfilter.store.statistics import has_history


class Corrections(NamedTuple):
    """What the user has said of a message, and of other mail of the same origin."""

    label: int | None
    labels_of_origin: list[int]


def find(connection: sqlite3.Connection | None, identity: bytes, origin: bytes) -> Corrections:
    if connection is None:
        return Corrections(None, [])
    query, of_origin = "SELECT label = 'spam' FROM messages WHERE identity = ?", []
    if has_history(connection):
        query += " AND basis != 'verdict'"
        of_origin = connection.execute(
            "SELECT label = 'spam' FROM corrections CROSS JOIN messages USING (identity)"
            " WHERE origin = ? AND basis IN ('told', 'user')",
            [origin],
        ).fetchall()
    row = connection.execute(query, [identity]).fetchone()
    return Corrections(row and row[0], [label for (label,) in of_origin])


def save(connection: sqlite3.Connection, origins: Mapping[bytes, bytes]) -> None:
    """Store the origin of each of these messages, if it has been learned."""
    connection.executemany(
        "INSERT OR IGNORE INTO corrections SELECT identity, ?2 FROM messages WHERE identity = ?1",
        origins.items(),
    )
