"""The daemon's log, on standard error."""

import os
import time
from contextlib import suppress

from spamfilter.errors import SpamfilterError
from spamfilter.terminal import printable


def log(text: str) -> None:
    """One write, so that workers' lines do not mix. A log that fails must not stop the mail."""
    line = f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} {printable(text)}\n"
    with suppress(OSError):
        os.write(2, line.encode())


def cause(error: BaseException) -> str:
    """Only the type of an unexpected error, as its text may quote the mail."""
    if isinstance(error, SpamfilterError):
        return str(error)
    return f"internal error: {type(error).__name__}"
