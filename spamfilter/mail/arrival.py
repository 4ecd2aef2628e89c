"""When a message arrived."""

from spamfilter.mail.dates import timestamp
from spamfilter.mail.raw import RawMessage


def arrival_time(raw: RawMessage) -> int | None:
    """The newest Received date, else the sender's Date.

    A file's time is a last resort: copying a mailbox resets it, and an mbox has only one.
    """
    for wanted in ("received", "date"):
        for name, value in raw.fields:
            if name.lower() == wanted and (seconds := timestamp(value)):
                return seconds
    return None
