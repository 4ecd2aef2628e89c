"""Find damage anywhere in a model file."""

import sqlite3

from spamfilter.store.faults import BAD_VALUES, damaged

_COUNTS_ARE_BAD = """
    typeof(max(ham_weight, spam_weight, ham_messages, spam_messages)) != 'integer'
    OR min(ham_weight, spam_weight, ham_messages, spam_messages) < 0"""

# Each query finds nothing in a sound model. In SQLite, text is greater than any number.
_CONTRADICTIONS = {
    BAD_VALUES: f"""
        SELECT 1 FROM tokens WHERE {_COUNTS_ARE_BAD}
        UNION ALL SELECT 1 FROM fields WHERE {_COUNTS_ARE_BAD}
        UNION ALL SELECT 1 FROM measurements
        WHERE typeof(max(weight, total, squares)) != 'integer' OR weight < 0
           OR ifnull(label, '') NOT IN ('ham', 'spam')
        UNION ALL SELECT 1 FROM messages
        WHERE typeof(weight) != 'integer' OR weight < 0 OR ifnull(mix, -1) NOT BETWEEN 0 AND 1
           OR typeof(score) NOT IN ('real', 'null')
        UNION ALL SELECT 1 FROM state
        WHERE abs(value) > 1e12 OR typeof(value) NOT IN ('real', 'null')
           OR (name = 'prior' AND (value <= 0 OR value >= 1))""",
    "the message totals differ from the messages": """
        SELECT 1 FROM (SELECT 'ham' AS name UNION SELECT 'spam') LEFT JOIN state USING (name)
        WHERE ifnull(value, 0) != (SELECT count(*) FROM messages WHERE label = name)""",
    "the field totals differ from the tokens": """
        SELECT 1 FROM (
            SELECT field, ham_weight, spam_weight FROM tokens
            UNION ALL SELECT field, -ham_weight, -spam_weight FROM fields
        ) GROUP BY field HAVING total(ham_weight) OR total(spam_weight)""",
    "a token is in more messages than its field": """
        SELECT 1 FROM tokens JOIN fields USING (field)
        WHERE tokens.ham_messages > fields.ham_messages
           OR tokens.spam_messages > fields.spam_messages""",
}


def verify(connection: sqlite3.Connection, path: str) -> None:
    """Raise if SQLite finds the file damaged, or if its tables contradict each other."""
    try:
        (finding,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    except UnicodeDecodeError:  # SQLite's complaint about a schema quotes it.
        finding = "its schema is garbled"
    if finding != "ok":
        raise damaged(path, finding.splitlines()[-1])
    for contradiction, query in _CONTRADICTIONS.items():
        if connection.execute(query).fetchone():
            raise damaged(path, contradiction)
