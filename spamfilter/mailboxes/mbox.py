"""Splits an mbox (mboxo, mboxrd or mboxcl2) into messages, in bounded memory."""

import re
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from spamfilter.mailboxes.spool import Span

CHUNK = 1 << 20
_LONGEST_SEPARATOR = 1024
_MOZILLA_FLAGS = {0x0001: "S", 0x0002: "R", 0x0004: "F", 0x0008: "T", 0x1000: "P"}
_X_STATUS_FLAGS = {"A": "R", "F": "F", "D": "T", "T": "D"}

# Some exporters repeat the separator, quoted, before the first header.
_THEN_HEADER = rb"\r?\n(?=[!-9;-~]{1,100}:|>From )"
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]*(From (?![ \t]*:)[^\r\n]{0,600})" + _THEN_HEADER)
# Body lines may start with "From " too, so a separator needs a time and a year. Only
# Thunderbird leaves the date out, and then the sender as well.
_DATED = rb"(?=[^\n]{0,400}\d{4})[^\n]{0,400} \d\d?:\d\d[^\r\n]{0,60}"
_SEPARATOR = re.compile(rb"\nFrom (?:-? ?|" + _DATED + rb")" + _THEN_HEADER)
_ENVELOPE = re.compile(rb"[^\n]*\n(?:>From [^\n]*\n)*")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_BOOKKEEPING = re.compile(
    rb"\n(?i:(content-length|x-imap|status|x-status|x-mozilla-status|x-gmail-labels)):"
    rb"(.*(?:\n[ \t].*)*)"
)
_STATUS = re.compile(rb"\s*([0-9A-Fa-f]{4})\s*")
_QUOTED_FROM = re.compile(rb"\n>(?=>*From )")


class Entry(NamedTuple):
    offset: int
    length: int
    checksum: int
    quoted: bool
    flags: str
    gmail_labels: bytes | None


def first_separator(head: bytes) -> int | None:
    """Where the first message starts, or None if these bytes do not open an mbox."""
    match = _OPENING.match(head)
    return match.start(1) if match else None


def unquote(message: bytes) -> bytes:
    return _QUOTED_FROM.sub(b"\n", message) if b">From " in message else message


def split(span: Span) -> Iterator[Entry]:
    """The messages of a span that starts at a separator."""
    bounds = [span.start, *_separators(span), span.end]
    position = 0
    while position < len(bounds) - 1:
        start = bounds[position]
        head = span.read(start, min(bounds[position + 1] - start, CHUNK))
        blank_line = _BLANK_LINE.search(head)
        body = blank_line.end() if blank_line else len(head)
        # Reversed, so that the topmost copy wins: the mail program wrote that one.
        fields = {name.lower(): text for name, text in _BOOKKEEPING.findall(head, 0, body)[::-1]}

        end = _declared_end(span, bounds, start + body, fields.get(b"content-length", b""))
        quoted = end is None
        if end is None:
            position += 1
            end = _before_closing_blank_line(span, bounds[position])
        else:
            position = bisect_left(bounds, end)

        envelope = _ENVELOPE.match(head)
        offset = start + (envelope.end() if envelope else 0)
        checksum = zlib.crc32(head[offset - start : end - start])
        for rest in range(start + len(head), end, CHUNK):
            checksum = zlib.crc32(span.read(rest, min(CHUNK, end - rest)), checksum)
        is_folder_data = start == span.start and b"x-imap" in fields
        if end > offset and not is_folder_data:
            labels = fields.get(b"x-gmail-labels")
            yield Entry(offset, end - offset, checksum, quoted, _flags(fields), labels)


def _separators(span: Span) -> Iterator[int]:
    for offset in range(span.start, span.end, CHUNK):
        for match in _SEPARATOR.finditer(span.read(offset, CHUNK + _LONGEST_SEPARATOR)):
            if match.start() < CHUNK:
                yield offset + match.start() + 1


def _declared_end(span: Span, bounds: list[int], body: int, length: bytes) -> int | None:
    """The end by Content-Length, trusted only if a separator or the end of the mbox follows."""
    length = length.strip()
    if not length.isdigit() or len(length) > 12:
        return None
    end = body + int(length)
    if end > span.end:
        return None
    gap = bounds[bisect_left(bounds, end)] - end
    return end if gap <= 2 and span.read(end, gap) in (b"", b"\n", b"\r\n") else None


def _before_closing_blank_line(span: Span, end: int) -> int:
    tail = span.read(end - 3, 3)
    if tail == b"\n\r\n":
        return end - 2
    return end - 1 if tail.endswith(b"\n\n") else end


def _flags(fields: dict[bytes, bytes]) -> str:
    """Translate the status fields that mail programs write into Maildir's letters."""
    if match := _STATUS.fullmatch(fields.get(b"x-mozilla-status", b"")):
        flags = {flag for bit, flag in _MOZILLA_FLAGS.items() if int(match[1], 16) & bit}
        return "".join(sorted(flags))
    letters = fields.get(b"x-status", b"").strip().decode("latin-1")
    flags = {_X_STATUS_FLAGS.get(letter, "") for letter in letters}
    flags = flags if "" not in flags else set()
    if fields.get(b"status", b"").strip() in (b"R", b"RO", b"OR"):
        flags.add("S")
    return "".join(sorted(flags))
