"""The Multinomial and Bernoulli models of one field's tokens, and their two votes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import compress, repeat
from math import copysign, log, sqrt
from typing import NamedTuple

from spamfilter.bayes.bernoulli import Bernoulli
from spamfilter.bayes.counts import TokenModel
from spamfilter.bayes.multinomial import Multinomial
from spamfilter.bayes.params import DEFAULTS, HAM, SPAM, WEIGHT_UNIT, Params

# The weight in ham and in spam, then the number of ham and of spam messages.
Counts = tuple[int, int, int, int]
Row = tuple[str, int, int, int, int]  # A token and its counts.

# Evidence is rounded to a multiple of this, so that its sum is exact and the same in any order.
_PRECISION = 2.0**-24


class Votes(NamedTuple):
    """What one field says of a message. A vote lies between -1 (ham) and 1 (spam)."""

    tokens: int
    multinomial: float
    bernoulli: float
    diluted: float  # The Multinomial vote, weakened by the tokens that it does not know.
    unknown_share: float


NO_VOTES = Votes(0, 0.0, 0.0, 0.0, 0.0)


class Voter:
    """Turns a token model's log ratios into a vote. It holds no counts, only what they give."""

    def __init__(self, model: TokenModel, damping: float, threshold: float = 0.0) -> None:
        self._model = model
        self._damping = damping
        self._threshold = threshold
        self.evidence = [0.0]  # By the token's index, like the counts.
        self._evidence_for = cache(self._work_out)  # Most tokens share their counts with others.

    def tally(self, tokens: Iterable[int]) -> tuple[float, float, int]:
        """Give the vote's numerator and denominator, and the number of tokens with evidence.

        The vote is sum(r) / (sum(|r|) + damping) over the tokens' evidence r. It is bounded, so a
        long body cannot drown the headers.
        """
        evidence = self.evidence
        found = [ratio for token in tokens if (ratio := evidence[token])]
        return sum(found), sum(map(abs, found)) + self._damping, len(found)

    def shares(self, tokens: Collection[int]) -> list[float]:
        """Give each token's part of the vote."""
        _, denominator, _ = self.tally(tokens)
        return [self.evidence[token] / denominator for token in tokens]

    def refresh(self, tokens: Iterable[int]) -> None:
        """Work out the evidence of tokens whose counts have changed."""
        evidence, evidence_for = self.evidence, self._evidence_for
        ham, spam = self._model.counts
        for token in tokens:
            evidence[token] = evidence_for(ham[token], spam[token])

    def refresh_all(self) -> None:
        """Work out all evidence again, after the model's smoothing has changed."""
        self._evidence_for.cache_clear()
        self.evidence = list(map(self._evidence_for, *self._model.counts))

    def _work_out(self, ham_count: int, spam_count: int) -> float:
        log_ratio = self._model.log_ratio(ham_count, spam_count)
        strength = max(0.0, abs(log_ratio) - self._threshold)
        return copysign(round(strength / _PRECISION) * _PRECISION, log_ratio)


class Field:
    """The tokens of one part of a message, such as its subject.

    The models need hold only the tokens that are to be scored, but their totals cover all tokens.
    `vocabulary` gives the index of each token that they hold. Index 0 stands for all others, and
    its counts stay at zero.
    """

    def __init__(self, params: Params = DEFAULTS) -> None:
        self._params = params
        self.vocabulary: dict[str, int] = {}
        self.multinomial = Multinomial([[0], [0]], [0, 0])
        self.bernoulli = Bernoulli([[0], [0]], [0, 0])
        self.voters = (
            Voter(self.multinomial, params.multinomial_damping),
            Voter(self.bernoulli, params.bernoulli_damping, params.bernoulli_threshold),
        )
        self.smooth()

    def votes(self, tokens: Collection[str]) -> Votes:
        if not tokens:
            return NO_VOTES
        held = list(filter(None, map(self.vocabulary.get, tokens)))
        evidence, strength, known = self.voters[0].tally(held)
        bernoulli_evidence, bernoulli_strength, _ = self.voters[1].tally(held)
        unknown = len(tokens) - known
        return Votes(
            len(tokens),
            evidence / strength,
            bernoulli_evidence / bernoulli_strength,
            evidence / (strength + self._params.unknown_token_damping * unknown),
            unknown / len(tokens),
        )

    def shares(self, tokens: Iterable[str]) -> list[list[float]]:
        """Give each token's part of the Multinomial vote, and each one's of the Bernoulli vote."""
        indexes = self._indexes(tokens)
        return [voter.shares(indexes) for voter in self.voters]

    def log_ratios(self, tokens: Iterable[str]) -> list[float]:
        """Give each token's log ratio in the Multinomial model."""
        return list(map(self.voters[0].evidence.__getitem__, self._indexes(tokens)))

    def add(self, tokens: Collection[str], label: int, weight: int) -> None:
        indexes = self._hold(tokens)
        self.multinomial.add(indexes, label, weight)
        self.bernoulli.add(indexes, label)
        self._refresh(indexes)

    def remove(self, tokens: Collection[str], label: int, weight: int) -> None:
        """Undo `add`, but take no more than is there, as pruning may have dropped a token."""
        indexes = self._indexes(tokens)
        stored = zip(
            self.multinomial.counts_of(indexes, label),
            self.bernoulli.counts_of(indexes, label),
            strict=True,
        )
        # A token's last message takes all of its weight along.
        weights = [min(weight, held) if messages > 1 else held for held, messages in stored]
        self.multinomial.remove(indexes, label, weights)
        self.bernoulli.remove(indexes, label)
        self._refresh(indexes)

    @property
    def totals(self) -> Counts:
        """The tokens' weights summed, and the number of messages that had this field."""
        weights, messages = self.multinomial.totals, self.bernoulli.totals
        return weights[HAM], weights[SPAM], messages[HAM], messages[SPAM]

    def rows(self, tokens: Collection[str]) -> Iterator[Row]:
        """Give the counts of each token, in the order of `Counts`."""
        indexes = self._indexes(tokens)
        columns = [model.counts_of(indexes, label) for model, label in self._columns()]
        return zip(tokens, *columns, strict=True)

    def add_totals(self, totals: Counts) -> None:
        """Add the totals of stored counts. Several sets of counts may be added up in one field."""
        if min(totals) < 0:
            raise ValueError("a total cannot be negative")
        for (model, label), total in zip(self._columns(), totals, strict=True):
            model.totals[label] += total
        self.smooth()

    def add_rows(self, rows: Sequence[Row]) -> None:
        """Add the stored counts of some tokens, which `add_totals` has already covered."""
        if not rows:
            return
        tokens, *columns = zip(*rows, strict=True)
        indexes = self._hold(tokens)
        for (model, label), counts in zip(self._columns(), columns, strict=True):
            model.increase(compress(indexes, counts), label, filter(None, counts))
        self._refresh(indexes)

    def replace(self, totals: Counts, rows: Sequence[Row]) -> None:
        """Set the totals, and the counts of some tokens, to what another process has stored."""
        indexes = self._hold([row[0] for row in rows])
        for column, (model, label) in enumerate(self._columns()):
            model.totals[label] = totals[column]
            for index, row in zip(indexes, rows, strict=True):
                model.counts[label][index] = row[1 + column]
        self._refresh(indexes)

    def _indexes(self, tokens: Iterable[str]) -> list[int]:
        return list(map(self.vocabulary.get, tokens, repeat(0)))

    def _hold(self, tokens: Collection[str]) -> list[int]:
        """Give the tokens' indexes, after making room for those that are new."""
        vocabulary, before = self.vocabulary, len(self.vocabulary)
        indexes = [vocabulary.setdefault(token, len(vocabulary) + 1) for token in tokens]
        if new := len(vocabulary) - before:
            for model, label in self._columns():
                model.counts[label] += [0] * new
            for voter in self.voters:
                voter.evidence += [0.0] * new
        return indexes

    def _columns(self) -> list[tuple[TokenModel, int]]:
        models = (self.multinomial, self.bernoulli)
        return [(model, label) for model in models for label in (HAM, SPAM)]

    def _refresh(self, indexes: Collection[int]) -> None:
        for voter in self.voters:
            voter.refresh(indexes)
        drift = max(
            abs(log(now[SPAM] / now[HAM] * then[HAM] / then[SPAM]))
            for now, then in zip(self._sizes(), self._smoothed_for, strict=True)
        )
        chance = 1 / sqrt(sum(self.bernoulli.totals) + 1)
        if drift > self._params.max_drift + chance:
            self.smooth()

    def _sizes(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """Give the classes' sizes in each model, with one imagined token or message in each."""
        ham_weight, spam_weight, ham_messages, spam_messages = self.totals
        return (
            (ham_weight + WEIGHT_UNIT, spam_weight + WEIGHT_UNIT),
            (ham_messages + 1, spam_messages + 1),
        )

    def smooth(self) -> None:
        """Share each model's alpha between the classes in proportion to their sizes.

        An unseen token is then as likely in one class as in the other, however lopsided the
        training. The size of the vocabulary would scale both Multinomial denominators alike, so
        it is left out, and only the imagined token is added to them.
        """
        self._smoothed_for = weights, messages = self._sizes()
        alpha = self._params.multinomial_alpha * WEIGHT_UNIT
        self.multinomial.smooth(
            [alpha * size / sum(weights) for size in weights], [WEIGHT_UNIT, WEIGHT_UNIT]
        )
        alpha = self._params.bernoulli_alpha
        self.bernoulli.smooth([alpha * size / sum(messages) for size in messages], empty_messages=1)
        for voter in self.voters:
            voter.refresh_all()
