"""The Multinomial and Bernoulli models of one field's tokens, and their two votes."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import lru_cache
from math import log

from spamfilter.bayes import bernoulli, multinomial
from spamfilter.bayes.odds import sigmoid

# Error weights of ham and spam, in hundredths; then the ham and spam messages with the token.
Counts = tuple[int, int, int, int]
UNSEEN: Counts = (0, 0, 0, 0)
WEIGHT_UNIT = 100

# A vote is sum(r) / (sum(|r|) + doubt) over log ratios r, so no field can drown the others.
MULTINOMIAL_DOUBT = 20
BERNOULLI_DOUBT = 5

# Those four sums are lanes of one fixed-point integer. A single `sum` then adds up a field,
# exactly and so in any order. A lane has room for 100,000 tokens; a field has a few hundred.
_ONE = 1 << 10
_LANE = 32
_MASK = (1 << _LANE) - 1

# Class shares move in steps of log odds, so worked-out evidence outlasts most new messages.
_SHARE_STEP = 0.125
_MAX_REMEMBERED = 100_000


class Field(dict[str, int]):
    """Maps any token to its packed evidence, which is worked out when first asked for."""

    __slots__ = ("_shares", "changed", "counts", "load", "totals")

    def __init__(self, totals: Counts, load: Callable[[str], Counts] | None = None) -> None:
        self.totals = totals  # The tokens' weights summed, and the messages that had this field.
        self.counts: dict[str, Counts] = {}
        self.load = load  # Finds the tokens that `counts` lacks; None if it has them all.
        self.changed: set[str] = set()
        self._shares = _shares(totals)

    def __missing__(self, token: str) -> int:
        counts = self.counts.get(token)
        if counts is None:
            if self.load is None:
                return 0
            if len(self) > _MAX_REMEMBERED:
                self.clear()
            counts = self.load(token)
        packed = self[token] = _evidence(counts, self._shares)
        return packed

    def votes(self, tokens: Collection[str]) -> tuple[float, float]:
        """The Multinomial and the Bernoulli vote, each between -1 (ham) and 1 (spam)."""
        packed = sum(map(self.__getitem__, tokens))
        return _votes(packed, packed)

    def votes_by_token(self, tokens: Collection[str]) -> dict[str, tuple[float, float]]:
        """Each token's part of the two votes."""
        whole = sum(map(self.__getitem__, tokens))
        return {token: _votes(self[token], whole) for token in tokens}

    def lookup(self, token: str) -> Counts:
        return self.counts.get(token) or (self.load(token) if self.load else UNSEEN)

    def log_ratio(self, counts: Counts) -> float:
        """The Multinomial model's evidence from a token, before the field's vote tempers it."""
        return multinomial.log_ratio(
            counts[0] / WEIGHT_UNIT, counts[1] / WEIGHT_UNIT, self._shares[0]
        )

    def presence(self, counts: Counts, label: int) -> float:
        """P(token is present | class) in the Bernoulli model."""
        share = self._shares[1] if label else 1 - self._shares[1]
        return bernoulli.probability(
            counts[2 + label], self.totals[2 + label], bernoulli.SMOOTHING * share
        )

    def add(self, tokens: Collection[str], label: int, weight: int) -> None:
        counts, load, drop_evidence = self.counts, self.load, self.pop
        ham, spam = 1 - label, label
        ham_weight, spam_weight = ham * weight, spam * weight
        for token in tokens:
            old = counts.get(token) or (load(token) if load else UNSEEN)
            counts[token] = (old[0] + ham_weight, old[1] + spam_weight, old[2] + ham, old[3] + spam)
            drop_evidence(token, 0)
        self._note_change(tokens, label, weight * len(tokens), 1)

    def remove(self, tokens: Collection[str], label: int, weight: int) -> None:
        """Mirrors `add`, but takes no more than is there: pruning may have been here first."""
        removed = 0
        for token in tokens:
            counts = list(self.lookup(token))
            taken = min(weight, counts[label]) if counts[2 + label] > 1 else counts[label]
            removed += taken
            counts[label] -= taken
            counts[2 + label] = max(0, counts[2 + label] - 1)
            self.counts[token] = (counts[0], counts[1], counts[2], counts[3])
            self.pop(token, 0)
        self._note_change(tokens, label, -removed, -1)

    def _note_change(self, tokens: Collection[str], label: int, weight: int, messages: int) -> None:
        self.changed.update(tokens)
        totals = list(self.totals)
        totals[label] += weight
        totals[2 + label] = max(0, totals[2 + label] + messages)
        self.totals = (totals[0], totals[1], totals[2], totals[3])
        if (shares := _shares(self.totals)) != self._shares:
            self._shares = shares
            self.clear()


def _shares(totals: Counts) -> tuple[float, float]:
    """Spam's share of the field's weight, and of its messages."""
    by_weight = _stepped_share(totals[0] + WEIGHT_UNIT, totals[1] + WEIGHT_UNIT)
    return by_weight, _stepped_share(totals[2] + 1, totals[3] + 1)


def _stepped_share(ham: int, spam: int) -> float:
    return sigmoid(round(log(spam / ham) / _SHARE_STEP) * _SHARE_STEP)


@lru_cache(maxsize=1 << 15)
def _evidence(counts: Counts, shares: tuple[float, float]) -> int:
    ham_weight, spam_weight, ham_messages, spam_messages = counts
    weighted = multinomial.log_ratio(ham_weight / WEIGHT_UNIT, spam_weight / WEIGHT_UNIT, shares[0])
    plain = bernoulli.log_ratio(ham_messages, spam_messages, shares[1])
    first, second = round(weighted * _ONE), round(plain * _ONE)
    # Of each model's two lanes, the lower is for ham and the upper for spam.
    first = first << _LANE if first > 0 else -first
    second = second << _LANE if second > 0 else -second
    return first | second << 2 * _LANE


def _votes(part: int, whole: int) -> tuple[float, float]:
    return (
        ((part >> _LANE & _MASK) - (part & _MASK))
        / ((whole >> _LANE & _MASK) + (whole & _MASK) + MULTINOMIAL_DOUBT * _ONE),
        ((part >> 3 * _LANE) - (part >> 2 * _LANE & _MASK))
        / ((whole >> 3 * _LANE) + (whole >> 2 * _LANE & _MASK) + BERNOULLI_DOUBT * _ONE),
    )
