"""When a message arrived."""

from spamfilter.mail.dates import timestamp
from spamfilter.mail.envelope import Envelope


def arrival_time(envelope: Envelope, file_time: float) -> float:
    """The newest Received date, else the sender's Date, else the file's time.

    Copying a mailbox resets its file times, and an mbox has only one.
    """
    for wanted in ("received", "date"):
        for name, value in envelope.fields:
            if name.lower() == wanted and (seconds := timestamp(value)):
                return seconds
    return file_time
