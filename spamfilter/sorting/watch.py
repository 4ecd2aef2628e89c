"""Keeps sorting as mail arrives, through faults of the network and the server."""

import time
from collections.abc import Callable
from typing import NoReturn

from spamfilter.errors import SpamfilterError, TemporaryError
from spamfilter.mailboxes.imap.login import LoginRefused
from spamfilter.sorting.account import Account

_LONGEST_WAIT = 300  # Seconds. What the user does outside the inbox is learned at least this often.
_FIRST_PAUSE = 1
_STEADY = 30  # A connection that lasts this long puts the pause back to the shortest.


def watch(account: Account, sort: Callable[[], object], warn: Callable[[str], None]) -> NoReturn:
    """Call `sort` now, and whenever the inbox changes.

    A fault is raised if it is likely to be a mistake in the settings, as it is before the first
    success. Otherwise it goes to `warn`, and the pause before each new attempt doubles.
    """
    pause, has_worked = _FIRST_PAUSE, False
    while True:
        started = time.monotonic()
        try:
            while True:
                sort()
                has_worked = True
                account.wait(_LONGEST_WAIT)
        except BrokenPipeError:
            raise  # Whoever read the output has gone.
        except (SpamfilterError, OSError) as error:
            # Providers lock an account that keeps sending a wrong password.
            is_wrong_password = isinstance(error, LoginRefused) and not error.was_token
            if is_wrong_password or not (has_worked or isinstance(error, TemporaryError)):
                raise
            account.close()
            if has_worked and time.monotonic() > started + _STEADY:
                pause = _FIRST_PAUSE
            warn(f"{error}; trying again in {pause} s")
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_WAIT)
