"""A message as its sender and relays made it, less what filters and mail stores added."""

import codecs
import re
from functools import lru_cache
from itertools import compress

from spamfilter.mail import headers, mime
from spamfilter.mail.stamping import unstamp

# The state that mail stores and clients keep in the header.
_STORE_FIELDS = frozenset(
    "content-length lines status x-account-key x-gm-msgid x-gm-thrid x-gmail-labels x-keywords"  # noqa: SIM905
    " x-label x-status x-tuid x-uid x-uidl".split()
)
_STORE_PREFIXES = ("x-evolution", "x-imap", "x-kmail", "x-mozilla", "x-offlineimap")
# Learning another filter's opinion would make us its echo, and lets senders forge evidence.
_FILTER_MARKS = (
    *("spam", "bogosity", "crm114", "amavis", "virus", "scanner", "scanned", "junk"),
    *("barracuda", "proofpoint", "pmx", "-scl", "mailbox-delivery", "x-text-classification"),
)
_SUBJECT_TAG = (
    r"(?i)[*\[{(]++ ?(?:(?:possible|probable|suspected) )?spam\??+(?:[ :(]{1,2}[\d.]++\)?)?"
    r" ?[*\]})]++:?\s*+"
)


class RawMessage:
    """The header fields and the undecoded body. They are the same in every copy of a mail."""

    def __init__(self, raw: bytes) -> None:
        data = unstamp(raw)
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n")
        if b">From " in data:
            # One step at a time, so that a large message is not held four times over.
            data = data.replace(b"\n>>From ", b"\n>From ")
            data = data.replace(b"\n>From ", b"\nFrom ")
        start = _header_start(data)
        end = max(start, len(data) - _trailing_space(data))
        header_end = headers.block_end(data, start, end)
        fields = headers.split_fields(data, start, header_end)
        keys = [_key(name) for name, _ in fields]
        self.fields = list(compress(fields, keys))
        self.keys = list(filter(None, keys))  # The fields' names in lower case.
        self.subject = ""
        if "subject" in self.keys:
            position = self.keys.index("subject")
            name, subject = self.fields[position]
            self.subject = _without_tag(subject)
            self.fields[position] = (name, self.subject)
        self.data = data
        self.body_start = mime.body_start(data, header_end, end)
        self.body_end = end

    def identity(self) -> bytes:
        """A digest of everything that features come from, so it also stands for them."""
        from hashlib import sha256  # Delivery needs no identity, so it is spared this import.

        digest = sha256("\n".join(map(":".join, self.fields)).encode() + b"\n\n")
        digest.update(memoryview(self.data)[self.body_start : self.body_end])
        return digest.digest()[:16]


def _header_start(data: bytes) -> int:
    """Past a byte-order mark, blank lines and the mbox `From ` line."""
    opening = data[:2000].removeprefix(codecs.BOM_UTF8).lstrip()
    start = min(len(data), 2000) - len(opening)
    if opening.startswith((b"From ", b">From ")):
        line, _, rest = opening.partition(b"\n")
        if headers.block_end(rest, 0, 200) or re.search(rb"\d:\d\d.* \d{4}", line):
            return min(start + len(line) + 1, len(data))
    return start


def _trailing_space(data: bytes) -> int:
    tail = data[-200:]
    return len(tail) - len(tail.rstrip())


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    """The name in lower case, or nothing for a field that was added to the mail."""
    name = name.lower()
    from_store = name in _STORE_FIELDS or name.startswith(_STORE_PREFIXES)
    return "" if from_store or any(mark in name for mark in _FILTER_MARKS) else name


def _without_tag(subject: str) -> str:
    subject = headers.decode_words(subject[:4000])
    if "spam" in subject.lower():
        subject = re.sub(_SUBJECT_TAG, "", subject)
    return " ".join(subject.split())
