"""What a model knows about its tokens."""

from __future__ import annotations

import heapq
import sqlite3
from typing import NamedTuple

from spamfilter.bayes.field import UNSEEN, Counts, Field
from spamfilter.bayes.model import HAM, SPAM, Model
from spamfilter.features import words
from spamfilter.features.tokenizer import FIELDS
from spamfilter.store.loading import common_tokens


class Entry(NamedTuple):
    field: str
    token: str
    ham: int  # Counted messages with the token.
    spam: int
    p_ham: float  # P(token | ham)
    p_spam: float
    log_ratio: float


def look_up(word: str, model: Model) -> list[Entry]:
    """The word as typed and as the tokenizer would write it, in every field that knows it."""
    folded = " ".join(words.prose(word))
    spellings = dict.fromkeys([folded, " ".join(words.hosts(word)), *words.verbatim([word])])
    found = [
        _entry(name, field, token, counts)
        for name, field in zip(FIELDS, model.fields, strict=True)
        for token, counts in zip(spellings, field.lookup(spellings), strict=True)
        if counts != UNSEEN
    ]
    return found or [_entry("body", model.fields[FIELDS.index("body")], folded, UNSEEN)]


def strongest(connection: sqlite3.Connection, model: Model, limit: int) -> list[Entry]:
    """The tokens that speak most for spam, then those that speak most for ham."""
    candidates = [
        (field.log_ratio(counts), name, token, counts)
        for name, field in zip(FIELDS, model.fields, strict=True)
        for token, counts in common_tokens(connection, name, 2).items()
    ]
    spam = [item for item in heapq.nlargest(limit, candidates) if item[0] > 0]
    ham = [item for item in heapq.nsmallest(limit, candidates) if item[0] < 0]
    return [
        _entry(name, model.fields[FIELDS.index(name)], token, counts)
        for _, name, token, counts in spam + ham
    ]


def _entry(name: str, field: Field, token: str, counts: Counts) -> Entry:
    chances = field.presence(counts, HAM), field.presence(counts, SPAM)
    return Entry(name, token, *counts[2:], *chances, field.log_ratio(counts))
