"""Undo transfer encodings, as forgivingly as mail clients do."""

import binascii
import re

_NOT_BASE64 = bytes(b for b in range(256) if not (bytes([b]).isalnum() or b in b"+/"))
_FULL_LINE = rb"\n[A-Za-z0-9+/]{40}"
_CLEAN_LINES = rb"\s*+(?>[A-Za-z0-9+/]++[ \t]*+(?:\n\s*+|\Z|(?==)))*+"
_FURTHER_CHUNKS = rb"[=\s]*+(?>[A-Za-z0-9+/]++[ \t]*+(?:[=\n][=\s]*+|\Z))*+"


def decode(data: bytes, encoding: str) -> bytes:
    """Decode a part's content by its Content-Transfer-Encoding, given in lower case."""
    if "base64" in encoding:
        return _chunked_base64(data)
    if "quoted" not in encoding:
        return data
    if b" \n" in data or b"\t\n" in data:  # A relay may add spaces after a soft line break.
        data = re.sub(rb"=[ \t]++\n", b"=\n", data)
    return binascii.a2b_qp(data)


def base64(data: bytes) -> bytes:
    """Decode base64 up to its padding. That may be missing, and a list footer may follow."""
    return _decode_digits(data[: _base64_end(data)])


def _chunked_base64(data: bytes) -> bytes:
    """Decode base64 that may go on after its padding, since some programs encode piece by piece."""
    end = _base64_end(data)
    further = re.compile(_FURTHER_CHUNKS).match(data, end)
    *padded, last = (further[0] if further else b"").split(b"=")
    if len(last.translate(None, _NOT_BASE64)) % 4:
        last = b""  # It is a word of a footer.
    return b"".join(map(_decode_digits, filter(None, [data[:end], *padded, last])))


def _base64_end(data: bytes) -> int:
    clean = re.match(_CLEAN_LINES, data)
    end = clean.end() if clean and clean[0].strip() else 0
    # Junk in the very first line, or with full lines after it, is not the end: read round it.
    goes_on = not end or (data[end : end + 1] != b"=" and re.search(_FULL_LINE, data[end:]))
    return len(data) if goes_on else end


def _decode_digits(data: bytes) -> bytes:
    digits = data.translate(None, _NOT_BASE64)
    if len(digits) % 4 == 1:
        digits = digits[:-1]
    return binascii.a2b_base64(digits + b"==")
