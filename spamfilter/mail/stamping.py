"""Put verdict headers on a message, and change no other byte."""

import re

HEADER = "X-Spamfilter"


def stamp(raw: bytes, fields: list[tuple[str, str]], replacing: str = HEADER) -> list[bytes]:
    """The pieces of `raw` with `fields` added, less the fields whose names match `replacing`."""
    end = header_end(raw)
    old_fields = rb"(?im)^(?:%b)[ \t]*+:.*+\n?(?:[ \t].*+\n?)*+" % replacing.encode()
    header = re.sub(old_fields, b"", raw[:end])
    # The `From ` line must stay first, and a leading indented line would fold into ours.
    lead = re.match(rb"(?:From .*+\n)?(?:[ \t].*+\n)*+", header)
    position = lead.end() if lead else 0
    newline = _newline(raw)
    added = b"".join(_printable(f"{name}: {value}") + newline for name, value in fields)
    return [header[:position], added, header[position:], raw[end:]]


def header_end(raw: bytes) -> int:
    """Where the first empty line starts: delivery agents take all before it for the header."""
    if raw.startswith((b"\n", b"\r\n")):
        return 0
    blank = re.search(rb"\n\r?\n", raw)
    return blank.start() + 1 if blank else len(raw)


def _newline(raw: bytes) -> bytes:
    """The first header line's ending; the `From ` line may have been added with another."""
    start = raw.find(b"\n") + 1 if raw.startswith(b"From ") else 0
    return b"\r\n" if raw.endswith(b"\r\n", start, raw.find(b"\n", start) + 1) else b"\n"


def _printable(line: str) -> bytes:
    """One ASCII line of legal length, whatever a reason quotes."""
    return "".join(char if " " <= char <= "~" else "?" for char in line[:900]).encode()
