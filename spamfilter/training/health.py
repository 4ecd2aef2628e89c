"""Tell how well a model is doing in use, from what training has seen."""

import sqlite3
from collections.abc import Sequence
from itertools import accumulate
from statistics import mean
from typing import NamedTuple

from spamfilter.bayes.params import HAM
from spamfilter.features import tokenizer
from spamfilter.store import statistics

WINDOW = 500  # The number of recent messages that the rates are taken from.
_FEWEST = 50
# A rate is climbing if it is this many times that of the messages before, and this much higher.
_CLIMB_FACTOR, _CLIMB_STEP = 1.5, 0.04

# The signs of a spoiled model. In a sound one, 4 in a stretch of ham score as spam at the most.
_WARM_UP = 100
_STRETCH = 200
_SUSPECT_HAM = 8
_MISREAD_SHARE = 0.17
_MOSTLY_SPAM = 0.7


class Rates(NamedTuple):
    messages: int
    corrected: float  # The share that the user had to move or relabel.
    unsure: float


class Health(NamedTuple):
    recent: Rates | None
    earlier: Rates | None
    stale: int  # The messages that an older tokenizer read.
    waiting: int
    is_spoiled: bool

    def is_climbing(self, rate: str) -> bool:
        """Tell whether "corrected" or "unsure" is clearly higher than it was."""
        if not self.recent or not self.earlier:
            return False
        now, then = getattr(self.recent, rate), getattr(self.earlier, rate)
        return bool(now >= max(then * _CLIMB_FACTOR, then + _CLIMB_STEP))


def assess(connection: sqlite3.Connection | None) -> Health:
    if connection is None:
        return Health(None, None, stale=0, waiting=0, is_spoiled=False)
    outcomes = statistics.recent_outcomes(connection, 3 * WINDOW)
    # While there is little history, the newer half is compared with the older.
    split = min(WINDOW, max(len(outcomes) // 2, _FEWEST))
    earlier = outcomes[split:]
    return Health(
        _rates(outcomes[:split]),
        _rates(earlier) if len(earlier) >= _FEWEST else None,
        statistics.count_stale(connection, tokenizer.VERSION),
        statistics.count_waiting(connection),
        _is_spoiled(statistics.format_1_lessons(connection)),
    )


def _rates(outcomes: list[tuple[str, bool]]) -> Rates | None:
    if not outcomes:
        return None
    corrected = sum(is_corrected for _, is_corrected in outcomes)
    unsure = sum(verdict == "unsure" for verdict, _ in outcomes)
    return Rates(len(outcomes), corrected / len(outcomes), unsure / len(outcomes))


def _is_spoiled(lessons: Sequence[tuple[int, float | None]]) -> bool:
    """Tell whether the first release learned missed spam as ham, from labels and earlier scores.

    That begins with a stretch in which much of the ham looked like spam. After it, either spam
    stops coming or, if the user corrects some of it, it looks like ham. Someone who trains only on
    mistakes shows the same signs, but learns little easy ham.
    """
    scored_ham = [
        (position, score > 0)
        for position, (label, score) in enumerate(lessons)
        if label == HAM and score is not None
    ][_WARM_UP:]
    totals = [0, *accumulate(looked_like_spam for _, looked_like_spam in scored_ham)]
    onsets = (
        position
        for index, (position, _) in enumerate(scored_ham)
        if totals[index + 1] - totals[max(0, index + 1 - _STRETCH)] >= _SUSPECT_HAM
    )
    onset = next(onsets, None)
    if onset is None:
        return False
    latest = lessons[max(onset, len(lessons) - _STRETCH) :]
    spam_share = mean(label for label, _ in latest)
    spam_scores = [score for label, score in lessons[onset:] if label and score is not None]
    misread = sum(score < 0 for score in spam_scores[-_STRETCH:])
    has_stopped = spam_share < mean(label for label, _ in lessons[:onset]) / 3
    is_misread = misread >= max(_SUSPECT_HAM, _MISREAD_SHARE * len(spam_scores[-_STRETCH:]))
    return len(latest) >= _FEWEST and spam_share < _MOSTLY_SPAM and (has_stopped or is_misread)
