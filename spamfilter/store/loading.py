"""Fetch counts from the tables into a `Model`, so that scoring needs no I/O."""

import sqlite3
from collections.abc import Collection

from spamfilter.bayes.field import Row
from spamfilter.bayes.model import Model, Tokens
from spamfilter.bayes.params import DEFAULTS, LABELS, Params
from spamfilter.features.metadata import NAMES
from spamfilter.features.tokenizer import FIELDS
from spamfilter.features.vectorizer import Features
from spamfilter.scoring import likelihood

COUNTS = "ham_weight, spam_weight, ham_messages, spam_messages"
_BATCH = 32
# Looking one message's tokens up costs about as much as reading so many pages in bulk.
_PAGES_PER_MESSAGE = 6


def empty_model(params: Params = DEFAULTS) -> Model:
    return Model(len(FIELDS), len(NAMES), params)


class Snapshot:
    """One state of a model file, as a `Model` whose tokens are fetched as they are needed.

    The cost of one message thus does not grow with the model. Once enough messages have come, or
    are expected, all tokens are read at once.
    """

    def __init__(self, connection: sqlite3.Connection, params: Params = DEFAULTS) -> None:
        self._connection = connection
        self.model = empty_model(params)
        _add_totals(connection, self.model)
        self.is_whole = False
        self._fetched: list[set[str]] = [set() for _ in FIELDS]
        pages = connection.execute("PRAGMA page_count").fetchone()[0]
        self._messages_until_whole = pages // _PAGES_PER_MESSAGE

    def fetch(self, features: Features) -> None:
        """Give the model the counts that it needs to score or learn one message."""
        self.expect(1)
        if not self.is_whole:
            for tokens in likelihood.lookups(features, self.model):
                self._fetch_tokens(tokens)

    def _fetch_tokens(self, tokens: Tokens) -> None:
        for name, field, fetched, wanted in zip(
            FIELDS, self.model.fields, self._fetched, tokens, strict=True
        ):
            missing = set(wanted) - fetched
            field.add_rows(_find_tokens(self._connection, name, missing))
            fetched |= missing

    def expect(self, messages: int) -> None:
        """Read all tokens now, if that is quicker than fetching those of so many messages."""
        self._messages_until_whole -= messages
        if self.is_whole or self._messages_until_whole >= 0:
            return
        for name, field, fetched in zip(FIELDS, self.model.fields, self._fetched, strict=True):
            rows = common_tokens(self._connection, name, 0)
            field.add_rows([row for row in rows if row[0] not in fetched] if fetched else rows)
        self.is_whole, self._fetched = True, []


def _add_totals(connection: sqlite3.Connection, model: Model) -> None:
    """Read all that does not grow with training."""
    for row in connection.execute(f"SELECT field, {COUNTS} FROM fields"):
        if row[0] in FIELDS:
            model.fields[FIELDS.index(row[0])].add_totals(row[1:])
    for row in connection.execute("SELECT name, label, weight, total, squares FROM measurements"):
        if row[0] in NAMES:
            model.gaussian.add_sums(NAMES.index(row[0]), LABELS.index(row[1]), row[2:])
    state = read_state(connection)
    model.messages = [int(state.get(label, 0)) for label in LABELS]
    model.scale = state.get("scale", model.scale)
    model.offset = state.get("offset", model.offset)
    model.chosen_prior = state.get("prior")
    model.chosen_prior_until = state.get("prior_until", 0.0)
    model.last_training = state.get("last_training")


def read_state(connection: sqlite3.Connection) -> dict[str, float]:
    rows = connection.execute("SELECT name, value FROM state WHERE value IS NOT NULL")
    return {name: float(value) for name, value in rows}


def _find_tokens(connection: sqlite3.Connection, field: str, wanted: Collection[str]) -> list[Row]:
    tokens = list(wanted)
    found: list[Row] = []
    for start in range(0, len(tokens), _BATCH):
        batch = tokens[start : start + _BATCH]
        # Few distinct statements, so SQLite prepares each once.
        batch += batch[-1:] * (-len(batch) % 8)
        places = ",".join("?" * len(batch))
        query = f"SELECT token, {COUNTS} FROM tokens WHERE field = ? AND token IN ({places})"
        found += connection.execute(query, [field, *batch])
    return found


def count_tokens(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT count(*) FROM tokens").fetchone()[0])


def common_tokens(connection: sqlite3.Connection, field: str, messages: int) -> list[Row]:
    """Give the field's tokens that were counted in at least so many messages."""
    query = (
        f"SELECT token, {COUNTS} FROM tokens WHERE field = ? AND ham_messages + spam_messages >= ?"
    )
    return connection.execute(query, [field, messages]).fetchall()
