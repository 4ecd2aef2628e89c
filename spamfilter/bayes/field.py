"""The Multinomial and Bernoulli models of one field's tokens, and their two votes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cache, partial
from itertools import filterfalse
from math import log

from spamfilter.bayes import bernoulli, multinomial, votes
from spamfilter.bayes.odds import sigmoid

# Error weights of ham and spam, in hundredths; then the ham and spam messages with the token.
Counts = tuple[int, int, int, int]
UNSEEN: Counts = (0, 0, 0, 0)
WEIGHT_UNIT = 100

# While learning, all evidence is worked out anew once the classes' balance has moved this far.
_MAX_DRIFT = 0.15
_MAX_LOADED = 100_000

Loader = Callable[[list[str]], dict[str, Counts]]


class Field:
    def __init__(self, totals: Counts, load: Loader | None = None) -> None:
        self.totals = totals  # The tokens' weights summed, and the messages that had this field.
        self.counts: dict[str, Counts] = {}
        self.load = load  # Fetches the tokens that `counts` lacks; None if it has them all.
        self.changed: set[str] = set()
        self._evidence: dict[str, int] = {}
        self._rebalance()

    def votes(self, tokens: Collection[str]) -> tuple[float, float]:
        """The Multinomial and the Bernoulli vote, each between -1 (ham) and 1 (spam)."""
        if self.load:
            self._fetch(tokens, self.load)
        packed = sum(filter(None, map(self._evidence.get, tokens)))
        return votes.of(packed, packed)

    def votes_by_token(self, tokens: Collection[str]) -> dict[str, tuple[float, float]]:
        """Each token's part of the two votes."""
        evidence = self._weigh(self.lookup(tokens))
        whole = sum(evidence)
        return {token: votes.of(part, whole) for token, part in zip(tokens, evidence, strict=True)}

    def lookup(self, tokens: Collection[str]) -> list[Counts]:
        if self.load:
            self._fetch(tokens, self.load)
        known = self.counts.get
        return [known(token, UNSEEN) for token in tokens]

    def log_ratio(self, counts: Counts) -> float:
        """The Multinomial model's evidence from a token, before the field's vote tempers it."""
        ham, spam = self._log_likelihoods[:2]
        return (spam(counts[1]) - ham(counts[0])) / votes.ONE

    def presence(self, counts: Counts, label: int) -> float:
        """P(token is present | class) in the Bernoulli model."""
        alpha = bernoulli.SMOOTHING * _shares(self._balance[1])[label]
        return bernoulli.probability(counts[2 + label], self.totals[2 + label], alpha)

    def add(self, tokens: Collection[str], label: int, weight: int) -> None:
        old = self.lookup(tokens)
        if label:
            new = [(a, b + weight, c, d + 1) for a, b, c, d in old]
        else:
            new = [(a + weight, b, c + 1, d) for a, b, c, d in old]
        self._change(tokens, new, label, weight * len(tokens), 1)

    def remove(self, tokens: Collection[str], label: int, weight: int) -> None:
        """Mirrors `add`, but takes no more than is there: pruning may have been here first."""
        old = self.lookup(tokens)
        taken = [min(weight, c[label]) if c[2 + label] > 1 else c[label] for c in old]
        new = [_shifted(c, label, -part, -1) for c, part in zip(old, taken, strict=True)]
        self._change(tokens, new, label, -sum(taken), -1)

    def _keep(self, tokens: Collection[str], counts: Collection[Counts]) -> None:
        self.counts.update(zip(tokens, counts, strict=True))
        self._evidence.update(zip(tokens, self._weigh(counts), strict=True))

    def hold_all(self, stored: dict[str, Counts]) -> None:
        """Take every stored token into memory, and look no more up."""
        stored.update(self.counts)
        self.counts, self.load = stored, None
        self._rebalance()

    def _rebalance(self) -> None:
        """Bring all evidence in line with the classes' present totals."""
        self._balance = by_weight, by_messages = _balance(self.totals)
        self._log_likelihoods = [
            *(cache(partial(_multinomial, share)) for share in _shares(by_weight)),
            *(cache(partial(_bernoulli, share)) for share in _shares(by_messages)),
        ]
        # Most tokens share their counts with many others.
        distinct = set(self.counts.values())
        evidence = dict(zip(distinct, self._weigh(distinct), strict=True)).__getitem__
        self._evidence = dict(zip(self.counts, map(evidence, self.counts.values()), strict=True))

    def _weigh(self, counts: Iterable[Counts]) -> list[int]:
        ham_weight, spam_weight, ham_presence, spam_presence = self._log_likelihoods
        first, second = votes.multinomial_evidence, votes.bernoulli_evidence
        return [
            first(spam_weight(b) - ham_weight(a)) + second(spam_presence(d) - ham_presence(c))
            for a, b, c, d in counts
        ]

    def _fetch(self, tokens: Collection[str], load: Loader) -> None:
        if len(self.counts) > _MAX_LOADED and not self.changed:
            self.counts, self._evidence = {}, {}
        if missing := list(filterfalse(self.counts.__contains__, tokens)):
            self.counts.update(dict.fromkeys(missing, UNSEEN))
            found = load(missing)
            self._keep(found, found.values())

    def _change(
        self, tokens: Collection[str], new: list[Counts], label: int, weight: int, messages: int
    ) -> None:
        self._keep(tokens, new)
        self.changed.update(tokens)
        self.totals = _shifted(self.totals, label, weight, messages)
        balance = _balance(self.totals)
        if max(abs(balance[0] - self._balance[0]), abs(balance[1] - self._balance[1])) > _MAX_DRIFT:
            self._rebalance()


def _shifted(counts: Counts, label: int, weight: int, messages: int) -> Counts:
    a, b, c, d = counts
    if label:
        return a, b + weight, c, max(0, d + messages)
    return a + weight, b, max(0, c + messages), d


def _balance(totals: Counts) -> tuple[float, float]:
    """Log of spam over ham, by weight and by messages."""
    a, b, c, d = totals
    return log((b + WEIGHT_UNIT) / (a + WEIGHT_UNIT)), log((d + 1) / (c + 1))


def _shares(balance: float) -> tuple[float, float]:
    return sigmoid(-balance), sigmoid(balance)


def _multinomial(share: float, weight: int) -> int:
    return round(multinomial.log_lift(weight / WEIGHT_UNIT, share) * votes.ONE)


def _bernoulli(share: float, messages: int) -> int:
    return round(bernoulli.log_lift(messages, share) * votes.ONE)
