"""Wait for other writers."""

import sqlite3
import time
from collections.abc import Callable

from spamfilter.store.faults import is_busy

# SQLite's own waiting is deaf to Ctrl-C, so it gets only a short turn at a time.
TURN_SECONDS = 0.5
PATIENCE_SECONDS = 120.0
_PAUSE_SECONDS = 0.02


def patiently(action: Callable[[], object]) -> None:
    """Repeat the action for as long as it finds the file locked, within reason."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            action()
            return
        except sqlite3.OperationalError as error:
            if not is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(_PAUSE_SECONDS)
