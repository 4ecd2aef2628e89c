"""Put verdict headers on a message, and change no other byte."""

import re
from collections.abc import Iterator

HEADER = "X-Spamfilter"

# The `From ` line must stay first, and a leading indented line would fold into ours.
_LEAD = re.compile(rb"(?:From .*+\n)?(?>[ \t].*+\n)*+")
_FIELD_END = re.compile(rb"\n(?![ \t])")
_STRETCH = 1 << 18


def stamp(raw: bytes, fields: list[tuple[str, str]], replacing: str = HEADER) -> list[bytes]:
    """The pieces of `raw` with `fields` added, less the fields whose names match `replacing`."""
    start, end = _position(raw), header_end(raw)
    newline = _newline(raw)
    added = b"".join(_printable(f"{name}: {value}") + newline for name, value in fields)
    return [raw[:start], added, *_other_fields(raw, start, end, replacing), raw[end:]]


def unstamp(raw: bytes) -> bytes:
    """Take our header off again. Above text with no header, it would make that look like one."""
    start = _position(raw)
    if not raw.startswith(b"X-Spamfilter: ", start):
        return raw
    end = raw.find(b"\n", start) + 1
    is_folded = raw.startswith((b" ", b"\t"), end) and raw.find(b"\n", end) >= 0
    return (
        raw if is_folded else b"".join([memoryview(raw)[:start], memoryview(raw)[end or start :]])
    )


def header_end(raw: bytes) -> int:
    """Where the first empty line starts: delivery agents take all before it for the header."""
    if raw.startswith((b"\n", b"\r\n")):
        return 0
    blank = re.search(rb"\n\r?\n", raw)
    return blank.start() + 1 if blank else len(raw)


def _position(raw: bytes) -> int:
    lead = _LEAD.match(raw)
    return lead.end() if lead else 0


def _other_fields(raw: bytes, start: int, end: int, unwanted: str) -> Iterator[bytes]:
    """A stretch at a time, since `sub` needs memory for every match."""
    pattern = rb"(?i)\n(?>(?:%b)[ \t]*+:.*+\n?(?>[ \t].*+\n?)*+)++" % unwanted.encode()
    while start < end:
        field_end = _FIELD_END.search(raw, min(start + _STRETCH, end), end)
        stop = field_end.end() if field_end else end
        yield re.sub(pattern, b"\n", b"\n" + raw[start:stop])[1:]
        start = stop


def _newline(raw: bytes) -> bytes:
    """The first header line's ending; the `From ` line may have been added with another."""
    start = raw.find(b"\n") + 1 if raw.startswith(b"From ") else 0
    return b"\r\n" if raw.endswith(b"\r\n", start, raw.find(b"\n", start) + 1) else b"\n"


def _printable(line: str) -> bytes:
    """One ASCII line of legal length, whatever a reason quotes."""
    return "".join(char if " " <= char <= "~" else "?" for char in line[:900]).encode()
