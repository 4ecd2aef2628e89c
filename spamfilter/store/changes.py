"""The list of tokens that recent commits wrote, from which a model in memory catches up."""

import os
import sqlite3
from typing import NamedTuple

from spamfilter.bayes.model import Tokens

# The list covers many small commits, or one of medium size. A larger one ends it.
_SMALL_COMMIT, _MEDIUM_COMMIT = 2000, 20_000  # In tokens.
SMALL_COMMITS_KEPT = 16
_DELETED = "deleted"  # Follows the last field, if the commit also deleted tokens.

# A commit's number, and a random mark that tells it from one of that number in another model.
Position = tuple[int, int]


class Changes(NamedTuple):
    """What has happened to the tokens since some position in the list."""

    position: Position
    written: list[set[str]]  # By field. It is empty if no commit has changed any token.
    has_deletions: bool  # The deleted tokens are not named, since their mail was forgotten.


def note(connection: sqlite3.Connection, written: Tokens | None, has_deletions: bool) -> None:
    """Record which tokens a commit has written. None stands for all."""
    size = sum(map(len, written or ()))
    if written is None or size > _MEDIUM_COMMIT:
        written, kept = [], 1
    else:
        kept = 2 if has_deletions or size > _SMALL_COMMIT else SMALL_COMMITS_KEPT
    if kept < SMALL_COMMITS_KEPT:  # Whoever is at the last position has no need of its words.
        connection.execute("UPDATE changes SET tokens = ''")
    fields = ["\n".join(field) or " " for field in written] + [_DELETED] * has_deletions
    row = int.from_bytes(os.urandom(7)), "\n\n".join(fields)
    number = connection.execute("INSERT INTO changes VALUES (NULL, ?, ?)", row).lastrowid
    connection.execute("DELETE FROM changes WHERE id <= ? - ?", [number, kept])


def last_position(connection: sqlite3.Connection) -> Position | None:
    row = connection.execute("SELECT id, mark FROM changes ORDER BY id DESC LIMIT 1").fetchone()
    return (row[0], row[1]) if row else None


def since(connection: sqlite3.Connection, position: Position, fields: int) -> Changes | None:
    """Return the changes after a position, or None if the list does not go back so far."""
    query = "SELECT id, mark, tokens FROM changes WHERE id >= ? ORDER BY id"
    rows = connection.execute(query, position[:1]).fetchall()
    if not rows or rows[0][:2] != position:
        return None
    commits = [tokens.split("\n\n") for _, _, tokens in rows[1:]]
    written = [
        {token for commit in commits for token in commit[field].split("\n")}
        for field in range(fields if commits else 0)
    ]
    return Changes(rows[-1][:2], written, any(len(commit) > fields for commit in commits))
