"""Transfer encodings, read as forgivingly as mail clients read them."""

import binascii
import re

_NOT_BASE64 = bytes(b for b in range(256) if not (bytes([b]).isalnum() or b in b"+/"))


def decode(data: bytes, encoding: str) -> bytes:
    if "base64" in encoding:
        return base64(data)
    return binascii.a2b_qp(data) if "quoted" in encoding else data


def base64(data: bytes) -> bytes:
    """Padding may be missing, and a list footer or other junk may follow."""
    clean = re.match(rb"\s*+(?>[A-Za-z0-9+/]++[ \t]*+(?:\n|\Z|(?==)))*+", data)
    # With junk in the very first line, read round it.
    digits = (clean[0] if clean and clean[0].strip() else data).translate(None, _NOT_BASE64)
    if len(digits) % 4 == 1:
        digits = digits[:-1]
    return binascii.a2b_base64(digits + b"==")
