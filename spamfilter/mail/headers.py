"""Find, split and decode a header block. Lines end in LF here."""

import binascii
import re
from functools import cache

from spamfilter.mail import charsets, transfer

MAX_HEADER_BYTES = 256 * 1024

_NAME = rb"[!-9;-~]{1,100}+:(?!//)"
# A few stray lines, as left by broken folding, do not end the header if a field follows them.
_BLOCK = re.compile(rb"(?:(?:.++\n){0,3}?" + _NAME + rb".*+\n?(?:[ \t].*+\n?)*+)*+")
_START = re.compile(_NAME)
_FIELD = re.compile(r"^([!-9;-~]++):[ \t]*+(.*+(?:\n[ \t].*+)*+)", re.MULTILINE)
_ENCODED_WORD = r"=\?([^?\s*]++)[^?\s]*+\?([bBqQ])\?([^?]*+)\?="


def block_end(data: bytes, start: int, end: int) -> int:
    """Where the header that begins at `start` ends; `start` itself if there is only text."""
    end = min(end, start + MAX_HEADER_BYTES)
    block = _START.match(data, start, end) and _BLOCK.match(data, start, end)
    return block.end() if block else start


def split_fields(block: bytes) -> list[tuple[str, str]]:
    """Names and raw values, in order."""
    if block.isascii():
        return _FIELD.findall(charsets.decode_unlabelled(block))
    # Raw 8-bit headers are usually in the body's charset.
    body_charset = parameter(block.decode("latin-1"), "charset")
    return _FIELD.findall(charsets.decode_unlabelled(block, body_charset))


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
    return re.sub(rf"{_ENCODED_WORD}(?:\s*+{_ENCODED_WORD})*+", _decode_run, value)


def _decode_run(run: re.Match[str]) -> str:
    """Neighbours in one charset are joined first: senders split words in mid-character."""
    pieces: list[tuple[str, bytearray]] = []
    for charset, encoding, text in re.findall(_ENCODED_WORD, run[0]):
        if not pieces or pieces[-1][0] != charset:
            pieces.append((charset, bytearray()))
        data = text.encode(errors="ignore")
        quoted = encoding in "qQ"
        pieces[-1][1].extend(binascii.a2b_qp(data, True) if quoted else transfer.base64(data))
    return "".join(charsets.decode(bytes(data), charset) for charset, data in pieces)
