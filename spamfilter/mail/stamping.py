"""Put verdict headers on a message, and change no other byte."""

import re
from collections.abc import Iterator

HEADER = "X-Spamfilter"
BLANK_LINE = re.compile(rb"\n\r?\n")

_OPENING = f"{HEADER}: ".encode()
# The `From ` line must stay first, and a leading indented line would fold into ours.
_LEAD = re.compile(rb"(?:From .*+\n)?(?>[ \t].*+\n)*+")
_FIELD_END = re.compile(rb"\n(?![ \t])")
_STRETCH = 1 << 18


def stamp(raw: bytes, fields: list[tuple[str, str]], replacing: str = HEADER) -> list[bytes]:
    """Return the pieces of `raw` with `fields` added and the fields matching `replacing` gone."""
    start, end = _position(raw), header_end(raw)
    newline = _newline(raw)
    added = b"".join(_printable(f"{name}: {value}") + newline for name, value in fields)
    return [raw[:start], added, *_other_fields(raw, start, end, replacing), raw[end:]]


def unstamp(raw: bytes) -> tuple[bytes, str]:
    """Return a message without the field that `stamp` put first, and the value of that field.

    Above text that has no header, the field would make the text look like one.
    """
    start = _position(raw)
    if not raw.startswith(_OPENING, start):
        return raw, ""
    end = raw.find(b"\n", start) + 1
    is_folded = raw.startswith((b" ", b"\t"), end) and raw.find(b"\n", end) >= 0
    if is_folded or not end:
        return raw, ""
    value = raw[start + len(_OPENING) : end].decode("latin-1").strip()
    return b"".join([memoryview(raw)[:start], memoryview(raw)[end:]]), value


def header_end(raw: bytes) -> int:
    """Return where the empty line after the header starts, as delivery agents see it.

    Where lines end in LF, procmail does not take a line that holds only a CR for empty.
    """
    if raw.startswith((b"\n", b"\r\n")):
        return 0
    blank = BLANK_LINE.search(raw) if _newline(raw) == b"\r\n" else re.search(rb"\n\n", raw)
    return blank.start() + 1 if blank else len(raw)


def _position(raw: bytes) -> int:
    lead = _LEAD.match(raw)
    return lead.end() if lead else 0


def _other_fields(raw: bytes, start: int, end: int, unwanted: str) -> Iterator[bytes]:
    """Yield the header less the unwanted fields, in stretches: `sub` needs memory per match."""
    pattern = rb"(?i)\n(?>(?:%b)[ \t]*+:.*+\n?(?>[ \t].*+\n?)*+)++" % unwanted.encode()
    while start < end:
        field_end = _FIELD_END.search(raw, min(start + _STRETCH, end), end)
        stop = field_end.end() if field_end else end
        yield re.sub(pattern, b"\n", b"\n" + raw[start:stop])[1:]
        start = stop


def _newline(raw: bytes) -> bytes:
    """Return the first header line's ending. The `From ` line may have another."""
    start = raw.find(b"\n") + 1 if raw.startswith(b"From ") else 0
    return b"\r\n" if raw.endswith(b"\r\n", start, raw.find(b"\n", start) + 1) else b"\n"


def _printable(line: str) -> bytes:
    """Return one ASCII line of legal length, whatever a reason quotes."""
    return re.sub("[^ -~]", "?", line[:900]).encode()
