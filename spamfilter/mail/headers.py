"""Find, split and decode a header block. Lines end in LF here."""

import binascii
import re
from functools import cache

from spamfilter.mail import charsets, transfer

MAX_HEADER_BYTES = 256 * 1024
_LONGEST_LINE = 1000

# Repeated groups are written `(?>...)*+`: before Python 3.11.5, `(?:...)*+` could match too much.
_NAME = rb"[!-9;-~]{1,100}+:(?!//)"
# A few stray lines, as left by broken folding, do not end the header if a field follows them.
# A MIME boundary does.
_BLOCK = re.compile(rb"(?>(?:(?!--).++\n){0,3}?" + _NAME + rb".*+\n?(?>[ \t].*+\n?)*+)*+")
_START = re.compile(_NAME)
_FIELD = re.compile(r"^([!-9;-~]{1,100}+):[ \t]*+(.*+(?>\n[ \t].*+)*+)", re.MULTILINE)
_ENCODED_WORD = r"=\?([^?\s*]++)[^?\s]*+\?([bBqQ])\?([^?]*+)\?="


def block_end(data: bytes, start: int, end: int) -> int:
    """Where the header that begins at `start` ends; `start` itself if there is only text."""
    limit = min(end, start + MAX_HEADER_BYTES)
    block = _START.match(data, start, limit) and _BLOCK.match(data, start, limit)
    if not block:
        return start
    if limit == end or block.end() < limit - _LONGEST_LINE:
        return block.end()
    # Fields past the limit are not read, but must not pass for the text.
    return data.find(b"\n\n", block.end() - 1, end) + 1 or end


def split_fields(data: bytes, start: int, end: int) -> list[tuple[str, str]]:
    """Names and raw values, in order."""
    block = data[start : min(end, start + MAX_HEADER_BYTES)]
    fields: list[tuple[str, str]] = _FIELD.findall(block.decode("latin-1"))
    if block.isascii() and b"\x1b" not in block:
        return fields
    # Raw 8-bit fields are usually in the body's charset. One must not spoil how another is read.
    content_types = (value for name, value in fields if name.lower() == "content-type")
    body_charset = parameter(next(content_types, ""), "charset")
    return [
        (name, charsets.decode_unlabelled(value.encode("latin-1"), body_charset))
        for name, value in fields
    ]


def parameter(value: str, name: str) -> str:
    """The `name=` parameter of a field such as Content-Type, or nothing."""
    found = "=" in value and _parameter_pattern(name).search(value)
    return (found[1] or found[2] or "") if found else ""


@cache
def _parameter_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf'(?ai)\b{name}(?:\*0)?\*?\s*+=\s*+(?:"([^"]*+)|([^\s;]*+))')


def decode_words(value: str) -> str:
    """Undo RFC 2047 encoding."""
    if "=?" not in value:
        return value
    return re.sub(rf"{_ENCODED_WORD}(?>\s*+{_ENCODED_WORD})*+", _decode_run, value)


def _decode_run(run: re.Match[str]) -> str:
    """Neighbours in one charset are joined first: senders split words in mid-character."""
    pieces: list[tuple[str, bytearray]] = []
    for charset, encoding, text in re.findall(_ENCODED_WORD, run[0]):
        if not pieces or pieces[-1][0] != charset:
            pieces.append((charset, bytearray()))
        data = text.encode()
        quoted = encoding in "qQ"
        pieces[-1][1].extend(binascii.a2b_qp(data, True) if quoted else transfer.base64(data))
    return "".join(charsets.decode(bytes(data), charset) for charset, data in pieces)
