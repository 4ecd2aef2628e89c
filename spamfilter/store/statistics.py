"""Count what `status` reports. These queries work on every format, as a reader migrates none."""

import sqlite3

from spamfilter.store.connection import stored_format


def recent_outcomes(connection: sqlite3.Connection, limit: int) -> list[tuple[str, bool]]:
    """Return the latest verdicts on new mail, newest first, and whether the user overruled each.

    Unsure mail stays in the inbox, so to call it spam overrules the filter too.
    """
    if not has_history(connection):
        return []
    return connection.execute(
        "SELECT verdict, ifnull(basis IN ('told', 'user')"
        " AND (label = 'spam') != (verdict = 'spam'), 0)"
        " FROM arrivals LEFT JOIN messages USING (identity)"
        " WHERE verdict IS NOT NULL ORDER BY arrivals.id DESC LIMIT ?",
        [limit],
    ).fetchall()


def count_stale(connection: sqlite3.Connection, tokenizer: int) -> int:
    query = "SELECT count(*) FROM messages WHERE tokenizer != ?"
    return int(connection.execute(query, [tokenizer]).fetchone()[0])


def count_waiting(connection: sqlite3.Connection) -> int:
    """Count the messages that lie in a folder and have not been learned."""
    if not has_history(connection):
        return 0
    (count,) = connection.execute(
        "SELECT count(*) FROM arrivals WHERE waiting IS NOT NULL"
        " AND identity IN (SELECT identity FROM copies)"
        " AND identity NOT IN (SELECT identity FROM messages)"
    ).fetchone()
    return int(count)


def format_1_lessons(connection: sqlite3.Connection) -> list[tuple[int, float | None]]:
    """Return the label and earlier score of each message that the first release learned."""
    condition = "WHERE basis = 'unknown'" if has_history(connection) else ""
    query = f"SELECT label = 'spam', score FROM messages {condition} ORDER BY id"
    return connection.execute(query).fetchall()


def has_history(connection: sqlite3.Connection) -> bool:
    """Tell whether the file has the tables that format 2 added."""
    return stored_format(connection, "") >= 2
