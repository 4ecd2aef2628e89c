"""From the tables to a `Model`."""

from __future__ import annotations

import sqlite3
from functools import partial

from spamfilter.bayes.field import UNSEEN, Counts, Field
from spamfilter.bayes.measurements import EMPTY, Measurements
from spamfilter.bayes.model import LABELS, Model
from spamfilter.features.metadata import NAMES
from spamfilter.features.tokenizer import FIELDS

COUNTS = "ham_weight, spam_weight, ham_messages, spam_messages"
_BATCH = 32
# Looking one message's tokens up costs about as much as reading so many pages in bulk.
_PAGES_PER_MESSAGE = 6


def empty_model() -> Model:
    return Model(
        [Field(UNSEEN) for _ in FIELDS], Measurements([[EMPTY] * len(NAMES) for _ in LABELS])
    )


def load_model(connection: sqlite3.Connection) -> Model:
    """Tokens are looked up as they are needed, so the cost does not grow with the model."""
    totals = {row[0]: row[1:] for row in connection.execute(f"SELECT field, {COUNTS} FROM fields")}
    rows = connection.execute("SELECT label, name, weight, total, squares FROM measurements")
    sums = {row[:2]: row[2:] for row in rows}
    model = Model(
        [
            Field(totals.get(name, UNSEEN), partial(_find_tokens, connection, name))
            for name in FIELDS
        ],
        Measurements([[sums.get((label, name), EMPTY) for name in NAMES] for label in LABELS]),
    )
    state = read_state(connection)
    model.messages = [int(state.get(label, 0)) for label in LABELS]
    model.scale = state.get("scale", model.scale)
    model.offset = state.get("offset", model.offset)
    model.chosen_prior = state.get("prior")
    model.chosen_prior_until = state.get("prior_until", 0.0)
    model.last_training = state.get("last_training")
    return model


def read_state(connection: sqlite3.Connection) -> dict[str, float]:
    rows = connection.execute("SELECT name, value FROM state WHERE value IS NOT NULL")
    return {name: float(value) for name, value in rows}


def _find_tokens(
    connection: sqlite3.Connection, field: str, tokens: list[str]
) -> dict[str, Counts]:
    found: dict[str, Counts] = {}
    for start in range(0, len(tokens), _BATCH):
        batch = tokens[start : start + _BATCH]
        # Few distinct statements, so SQLite prepares each once.
        batch += batch[-1:] * (-len(batch) % 8)
        places = ",".join("?" * len(batch))
        query = f"SELECT token, {COUNTS} FROM tokens WHERE field = ? AND token IN ({places})"
        found |= {row[0]: row[1:] for row in connection.execute(query, [field, *batch])}
    return found


def count_tokens(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT count(*) FROM tokens").fetchone()[0])


def common_tokens(connection: sqlite3.Connection, field: str, messages: int) -> dict[str, Counts]:
    """The field's tokens that were counted in at least so many messages."""
    query = (
        f"SELECT token, {COUNTS} FROM tokens WHERE field = ? AND ham_messages + spam_messages >= ?"
    )
    return {row[0]: row[1:] for row in connection.execute(query, [field, messages])}


def preload(connection: sqlite3.Connection, model: Model, messages: int) -> bool:
    """Read all tokens at once, if that is quicker for so many messages."""
    pages = connection.execute("PRAGMA page_count").fetchone()[0]
    if messages * _PAGES_PER_MESSAGE < pages:
        return False
    for name, field in zip(FIELDS, model.fields, strict=True):
        if field.load:
            field.hold_all(common_tokens(connection, name, 0))
    return True
