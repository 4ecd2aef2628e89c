"""Transfer encodings, read as forgivingly as mail clients read them."""

import binascii
import re

_NOT_BASE64 = bytes(b for b in range(256) if not (bytes([b]).isalnum() or b in b"+/"))
_FULL_LINE = rb"\n[A-Za-z0-9+/]{40}"


def decode(data: bytes, encoding: str) -> bytes:
    if "base64" in encoding:
        return base64(data)
    return binascii.a2b_qp(data) if "quoted" in encoding else data


def base64(data: bytes) -> bytes:
    """Padding may be missing, and a list footer or other junk may follow."""
    clean = re.match(rb"\s*+(?>[A-Za-z0-9+/]++[ \t]*+(?:\n\s*+|\Z|(?==)))*+", data)
    end = clean.end() if clean and clean[0].strip() else 0
    # Junk in the very first line, or with full lines after it, is not the end: read round it.
    goes_on = not end or (data[end : end + 1] != b"=" and re.search(_FULL_LINE, data[end:]))
    digits = (data if goes_on else data[:end]).translate(None, _NOT_BASE64)
    if len(digits) % 4 == 1:
        digits = digits[:-1]
    return binascii.a2b_base64(digits + b"==")
