"""The figures of one evaluation, which the terminal, the JSON and the page all show."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from spamfilter.bayes.odds import logit
from spamfilter.bayes.params import HAM, SPAM
from spamfilter.config import Settings
from spamfilter.evaluation import measures
from spamfilter.evaluation.replay import Scored

STRICT_HAM_LOSS = 0.001
MISFILED_CONFIDENCE = 0.9


def log_odds_by_class(results: Sequence[Scored]) -> tuple[list[float], list[float]]:
    """The ham's and the spam's, as the measures take them."""
    by_class: tuple[list[float], list[float]] = ([], [])
    for result in results:
        by_class[result.label].append(result.verdict.log_odds)
    return by_class


class Tally:
    def __init__(self, count: int, total: int) -> None:
        self.count = count
        self.total = total
        self.estimate = measures.proportion(count, total)

    def as_dict(self) -> dict[str, float]:
        return {"count": self.count, "total": self.total, **self.estimate._asdict()}


class Summary:
    """`trained_on` is None if each message was learned after it was scored."""

    def __init__(
        self,
        results: Sequence[Scored],
        settings: Settings,
        false_positive_rate: float,
        trained_on: int | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.results = results
        self.settings = settings
        self.false_positive_rate = false_positive_rate
        self.trained_on = trained_on
        self.notes = list(notes)
        if untrained := sum(bool(result.verdict.reason) for result in results):
            self.notes.append(
                f"Messages left unsure for lack of training: {untrained:,}."
                " The figures and curves for other cut-offs go by their scores all the same."
            )

        ham, spam = self.log_odds = log_odds_by_class(results)
        self.ham, self.spam = len(ham), len(spam)
        verdicts = Counter((result.label, result.verdict.verdict) for result in results)
        self.ham_marked_spam = Tally(verdicts[HAM, "spam"], self.ham)
        self.spam_missed = Tally(self.spam - verdicts[SPAM, "spam"], self.spam)
        self.spam_marked_ham = Tally(verdicts[SPAM, "ham"], self.spam)
        self.spam_unsure = Tally(verdicts[SPAM, "unsure"], self.spam)
        self.unsure = Tally(verdicts[HAM, "unsure"] + verdicts[SPAM, "unsure"], len(results))
        self.misranked = measures.misranked(ham, spam)
        self.log_loss = measures.log_loss(ham, spam)
        self.spam_missed_when_strict = measures.spam_missed_at(ham, spam, STRICT_HAM_LOSS)

        self.probabilities = [
            [result.verdict.probability for result in results if result.label == label]
            for label in (HAM, SPAM)
        ]
        self.ham_needed = math.ceil(round(1 / false_positive_rate, 9))
        self.cutoff = self._suggest_cutoff()

        wrong = [result for result in results if result.error > 0 and not result.verdict.reason]
        self.mistakes = sorted(wrong, key=lambda result: -result.error)
        self.misfiled = [one for one in self.mistakes if one.error >= logit(MISFILED_CONFIDENCE)]

    def spam_missed_below(self, cutoff: float) -> float:
        return sum(probability < cutoff for probability in self.probabilities[SPAM]) / self.spam

    def as_dict(self) -> dict[str, object]:
        return {
            "ham": self.ham,
            "spam": self.spam,
            "trained_on": self.trained_on,
            "ham_marked_spam": self.ham_marked_spam.as_dict(),
            "spam_missed": self.spam_missed.as_dict(),
            "spam_marked_ham": self.spam_marked_ham.as_dict(),
            "spam_unsure": self.spam_unsure.as_dict(),
            "unsure": self.unsure.as_dict(),
            "one_minus_roca": self.misranked._asdict(),
            "log_loss": self.log_loss,
            "spam_missed_at_one_ham_in_1000": self.spam_missed_when_strict,
            "false_positive_rate": self.false_positive_rate,
            "suggested_spam_cutoff": self.cutoff,
            "misfiled": [{**one.as_dict(), "subject": one.subject} for one in self.misfiled],
            "notes": self.notes,
        }

    def _suggest_cutoff(self) -> float | None:
        if self.ham < self.ham_needed:
            return None
        ham, spam = self.probabilities
        cutoff = measures.cutoff_for(ham, spam, self.false_positive_rate)
        # The settings do not allow a spam cut-off below the one for ham.
        return cutoff and max(cutoff, self.settings.ham_cutoff)
