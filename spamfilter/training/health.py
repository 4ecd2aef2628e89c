"""Tell how well a model is doing in use, from what training has seen."""

import sqlite3
from typing import NamedTuple

from spamfilter.features import tokenizer
from spamfilter.store import statistics

WINDOW = 500  # The number of recent messages that the rates are taken from.
_FEWEST = 50
# A rate is climbing if it is this many times that of the messages before, and this much higher.
_CLIMB_FACTOR, _CLIMB_STEP = 1.5, 0.04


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


def _is_spoiled(lessons: list[tuple[int, float | None]]) -> bool:
    return False
