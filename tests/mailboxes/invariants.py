"""What holds for any bytes. The property tests and the fuzzer both check it."""

import io
import re
from contextlib import suppress

from spamfilter.mailboxes import files
from spamfilter.mailboxes.mbox import Mbox
from spamfilter.mailboxes.streams import Span

SEPARATOR = b"From ana@example.org Mon Jan  5 09:30:00 2026\n"


def check_splitting(data):
    check_nothing_is_lost(SEPARATOR + b"To: ben@example.org\n" + data)
    bodies = [body + b"\n" for body in data.split(b"\0")]
    header = b"Subject: Hello\n\n"
    quoted = [header + re.sub(rb"(?m)^(?=>*From )", b">", body) for body in bodies]
    assert read_back(quoted) == [header + body for body in bodies]
    counted = [b"Content-Length: %d\n\n%b" % (len(body), body) for body in bodies]
    assert read_back(counted) == counted
    for content in (data, SEPARATOR + data):
        for expects_one in (False, True):
            with suppress(OSError):  # A refusal is the only error that any input may cause.
                found = files.in_pipe("-", io.BytesIO(content), expects_one, [])
                assert len([source.read() for source in found.sources]) == len(found.labels)


def check_nothing_is_lost(data):
    """Only framing is left out, unless the first message is the folder's own data."""

    def content(text):
        lines = (line for line in text.split(b"\n") if line.strip())
        return [line for line in lines if not line.lstrip(b">").startswith(b"From ")]

    if b"\nx-imap:" not in data.lower():
        assert content(b"\n".join(split(data))) == content(data)


def split(data):
    sources, _ = Mbox("test", "test", data).split(Span(data, 0, len(data)), is_lone=False)
    assert len({source.key for source in sources}) == len(sources)
    return [source.read() for source in sources]


def read_back(messages):
    return split(b"".join(SEPARATOR + message + b"\n" for message in messages))
