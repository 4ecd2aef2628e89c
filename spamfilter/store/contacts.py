"""The people whom the user writes to, and the mail that the user has sent, stored as digests."""

import sqlite3
from collections.abc import Collection, Mapping

from spamfilter.store.statistics import has_history

# What a digest stands for: an address that the user wrote to, or a Message-ID that the user sent;
# one of the user's own addresses; or a sender whose mail the user has since called spam.
WRITTEN, OWN, JUNKED = "written", "own", "junked"


def find(
    connection: sqlite3.Connection | None, digests: Collection[bytes] | None
) -> dict[bytes, str]:
    """Return what each known digest stands for, or that of all digests if given None."""
    if connection is None or not has_history(connection):
        return {}
    if digests is None:
        return dict(connection.execute("SELECT digest, kind FROM contacts"))
    query = f"SELECT digest, kind FROM contacts WHERE digest IN ({','.join('?' * len(digests))})"
    return dict(connection.execute(query, list(digests)))


def update(known: dict[bytes, str], kinds: Mapping[bytes, str]) -> None:
    """Add to contacts that are held in memory. An own address stays one."""
    known.update({digest: kind for digest, kind in kinds.items() if known.get(digest) != OWN})


def save(connection: sqlite3.Connection, kinds: Mapping[bytes, str]) -> None:
    """Store what each digest stands for. An own address stays one."""
    connection.executemany(
        "INSERT INTO contacts VALUES (?, ?) ON CONFLICT (digest) DO UPDATE SET kind = excluded.kind"
        f" WHERE kind != '{OWN}'",
        kinds.items(),
    )
