"""Numbers that describe a message. Logarithms tame their skew; `None` is a missing value."""

from math import log1p

from spamfilter.mail.headers import timestamp
from spamfilter.mail.message import Message

NAMES = (
    *("hops", "transit-time", "clock-skew", "dated-ahead", "recipients"),
    *("size", "text-length", "link-density", "image-density", "hidden-share"),
    *("quoted-share", "subject-capitals"),
    *("capitals", "digits", "exclamations", "non-ascii", "word-length", "repetition"),
)

_WORDS_COMPARED = 100
_LETTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_TO_CLASS = bytes.maketrans(
    _LETTERS + b"0123456789" + bytes(range(0xC0, 256)), b"A" * 26 + b"0" * 10 + b"\xff" * 64
)


def measure(message: Message, opening: str) -> list[float | None]:
    """Return one value for each of `NAMES`."""
    return [*_route(message), *_layout(message), *_style(opening)]


def _route(message: Message) -> list[float | None]:
    """Measure the way that a message came. Only differences between dates count."""
    hops = message.received
    field = message.first.get
    arrived = timestamp(hops[0]) if hops else None
    left = timestamp(hops[-1]) if len(hops) > 1 else None
    dated = timestamp(field("date", "")) if arrived else None
    return [
        2 * log1p(len(hops)) if hops else None,
        log1p(abs(arrived - left) / 60) if arrived and left else None,
        log1p(abs(arrived - dated) / 60) if arrived and dated else None,
        log1p(max(0, dated - arrived) / 600) if arrived and dated else None,
        2 * log1p((field("to", "") + field("cc", "")).count("@")) if field("from") else None,
    ]


def _layout(message: Message) -> list[float | None]:
    text, html, hidden = message.text, message.html, len(message.hidden_text)
    # The floor keeps one link in a short note from looking dense.
    thousands = (len(text) + 200) / 1000
    return [
        log1p(message.size),
        log1p(len(text)),
        log1p((html or text).count("://") / thousands),
        log1p((html.count("<img") + html.count("<IMG")) / thousands) if html else None,
        _share(hidden, hidden + len(text)) if html else None,
        _share(text.count("\n>"), text.count("\n") + 1),
        _share(_classes(message.subject).count(b"A"), len(message.subject)),
    ]


def _style(opening: str) -> list[float | None]:
    classes = _classes(opening)
    length = len(opening)
    words = opening.split(None, _WORDS_COMPARED)[:_WORDS_COMPARED]
    return [
        _share(classes.count(b"A"), length),
        _share(classes.count(b"0"), length),
        _share(10 * classes.count(b"!"), length),
        _share(classes.count(b"\xff"), length),
        4 * log1p(length / (classes.count(b" ") + 1)) if words else None,
        _share(len(words) - len(set(words)), len(words)),
    ]


def _classes(text: str) -> bytes:
    return text.encode(errors="ignore").translate(_TO_CLASS)


def _share(part: int, whole: int) -> float | None:
    return log1p(100 * part / whole) if whole else None
