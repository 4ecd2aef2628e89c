"""Split text into words, so that every way of writing a word gives the same token."""

import re
from functools import lru_cache
from itertools import pairwise
from operator import add

MAX_WORD_LENGTH = 30

_CAPITALS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_CONTROLS = bytes([*range(32), 127])
_PUNCTUATION = b"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
# Thai and Lao, Myanmar, Khmer, kana, and Han.
_UNSPACED = ((0xE00, 0xF00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x3040, 0x3100), (0x3400, 0xA000))


def _table(separators: bytes) -> bytes:
    """Every digit becomes 0: the form of a number lasts, while its value dates the mail."""
    blanked = _CONTROLS + separators
    return bytes.maketrans(
        _CAPITALS + b"123456789" + blanked, _CAPITALS.lower() + b"0" * 9 + b" " * len(blanked)
    )


_KEEP_PUNCTUATION = _table(b"")
_KEEP_HOSTS = _table(_PUNCTUATION.translate(None, b".-_"))
_KEEP_LETTERS = _table(_PUNCTUATION)
# Letters are whatever is not ASCII punctuation; a class of all letters is slow to compile.
_WORD_OR_MARK = re.compile(rf"[^ -&(-/:-@\[-`{{-~]{{1,{MAX_WORD_LENGTH}}}+|[^ ]")


def prose(text: str) -> list[str]:
    """Words and punctuation marks."""
    return _WORD_OR_MARK.findall(_fold(text, _KEEP_PUNCTUATION))


def names(text: str) -> list[str]:
    """The runs of letters and digits in addresses and links."""
    return _capped(_fold(text, _KEEP_LETTERS).split())


def hosts(text: str) -> list[str]:
    """Like `names`, but a host name stays whole."""
    return _capped(_fold(text, _KEEP_HOSTS).split())


def verbatim(values: list[str]) -> list[str]:
    """One token for each value."""
    joined = "\n".join(values).encode(errors="ignore")
    return joined.translate(_KEEP_LINES).decode().split("\n") if values else []


_KEEP_LINES = _KEEP_PUNCTUATION[:10] + b"\n" + _KEEP_PUNCTUATION[11:]


def pairs(words: list[str]) -> list[str]:
    return list(map(" ".join, pairwise(words)))


def _capped(words: list[str]) -> list[str]:
    return [word[: 2 * MAX_WORD_LENGTH] for word in words]


def _fold(text: str, table: bytes) -> str:
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFKC", text).casefold()
        text = re.sub(r"[^\0-\x7f]++", lambda run: _spaced(run[0]), text)
    return text.encode(errors="ignore").translate(table).decode()


@lru_cache(maxsize=4096)
def _spaced(run: str) -> str:
    """Set symbols apart, and cut scripts that have no spaces into overlapping letter pairs."""
    pieces = "".join(map(_character, run)).split(" ")
    return " ".join(
        f" {' '.join(map(add, piece, piece[1:])) or piece} " if _is_unspaced(piece) else piece
        for piece in pieces
    )


@lru_cache(maxsize=8192)
def _character(char: str) -> str:
    import unicodedata

    if char == "’":
        return "'"
    category = unicodedata.category(char)
    if category[0] in "LMN":
        return char
    if category == "Cf":
        return ""
    return f" {char} " if category[0] in "PS" else " "


def _is_unspaced(piece: str) -> bool:
    highest = ord(max(piece, default=" "))
    return highest >= 0xE00 and any(start <= highest < end for start, end in _UNSPACED)
