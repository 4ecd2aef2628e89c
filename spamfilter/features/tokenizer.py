"""A message's tokens, by the field that they come from."""

import re
from functools import lru_cache
from itertools import compress, groupby

from spamfilter.features import words
from spamfilter.mail.headers import decode_words
from spamfilter.mail.message import Message

# Recorded with each learned message. Raise it when the same mail would give other features.
VERSION = 1

FIELDS = (
    *("subject", "address", "received", "header", "structure", "pattern"),
    *("body", "pair", "ending", "link"),
)

MAX_PAIRS = 100
MAX_FIELDS = 60
MAX_HOPS = 10
_ENDING_WORDS = 50
_ENDING_BYTES = 400

_ADDRESS_FIELDS = ("from", "reply-to", "return-path", "sender")
_HAS_OWN_TOKENS = {*_ADDRESS_FIELDS, "to", "cc", "received", "subject", "message-id"}
_LINK = re.compile(r"://[^\s\"'<>]{1,80}+")
_ZONE = re.compile(r" ([+-][0-9]{4}|[A-Z]{3}$)")
_LETTERS = b"abcdefghijklmnopqrstuvwxyz"
_TO_PATTERN = bytes.maketrans(
    _LETTERS + _LETTERS.upper() + b"0123456789" + bytes(range(32)) + bytes(range(127, 256)),
    b"a" * 26 + b"A" * 26 + b"9" * 10 + b" " * 32 + b"a" * 129,
)


def tokenize(message: Message, opening: str) -> list[list[str]]:
    """The tokens of each of `FIELDS`, given the part of the text that is analysed."""
    subject = words.prose(message.subject[:200])
    body = words.prose(opening)
    hops = [_without_date(hop)[:300] for hop in message.received[-MAX_HOPS:]]
    return [
        subject + words.pairs(["^", *subject]),
        _addresses(message),
        words.hosts(" ".join(hops)),
        _other_fields(message),
        _structure(message),
        _patterns(message),
        body,
        words.pairs(body[: MAX_PAIRS + 1]),
        words.names(_ending(message.text)),
        words.names(" ".join(_LINK.findall((message.html or message.text)[:50_000])[:20])),
    ]


def _ending(text: str) -> str:
    ending = " ".join(text.rstrip()[-1000:].rsplit(None, _ENDING_WORDS)[-_ENDING_WORDS:])
    return ending.encode(errors="ignore")[-_ENDING_BYTES:].decode(errors="ignore")


def _without_date(hop: str) -> str:
    return hop.rpartition(";")[0] or re.split(r"(?:\w{3}, +)?\d\d? \w{3} \d\d", hop[:300])[0]


def _addresses(message: Message) -> list[str]:
    field = message.first.get
    senders = " ".join([field(name, "")[:200] for name in _ADDRESS_FIELDS])
    recipients = f"{field('to', '')[:200]} {field('cc', '')[:200]}"
    return words.names(decode_words(senders)) + words.hosts(decode_words(recipients))


def _other_fields(message: Message) -> list[str]:
    tokens = [
        f"{name[:40]}:{value[:60].partition(chr(10))[0]}"
        for name, value in compress(message.fields, map(_is_other, message.keys))
    ][-MAX_FIELDS:]
    if results := message.first.get("authentication-results"):
        tokens += re.findall(r"\b(?:spf|dkim|dmarc)=[a-z]{1,10}", results[:2000])
    return words.verbatim(tokens)


@lru_cache(maxsize=4096)
def _is_other(name: str) -> bool:
    dated = any(word in name for word in ("date", "time", "expir", "received"))
    return not dated and name not in _HAS_OWN_TOKENS


def _structure(message: Message) -> list[str]:
    parts = []
    for part in message.parts[:20]:
        if part.content_type:
            kind = part.kind[:40]
            parts += [kind, f"{kind};{''.join(part.encoding[:20].split())}"]
            if part.is_text:
                parts.append(f"charset={''.join(part.charset[:20].split())}")
            elif not part.children:
                parts.append(f"file=.{''.join(part.filename.rpartition('.')[2][:8].split())}")
    if message.hidden_text:
        parts.append("hidden=much" if len(message.hidden_text) > 300 else "hidden=some")
    # The capitals in a field's name tell one mail program from another.
    return [f"{name[:40]}:" for name, _ in message.fields[-MAX_FIELDS:]] + words.verbatim(parts)


def _patterns(message: Message) -> list[str]:
    """How the sending program writes identifiers, dates and addresses: `<9.aA9`, `Aa, 9 Aa 9`."""
    field = message.first.get
    identifier = _pattern(field("message-id", "").partition("@")[0])
    tokens = [f"id:{identifier.decode()}", _outline("id", identifier)] if identifier else []
    for name in ("date", "from", "to"):
        if value := field(name):
            tokens.append(_outline(name, _pattern(value)))
    if zone := _ZONE.search(field("date", ""), 0, 80):
        tokens.append(f"zone={zone[1]}")
    return tokens


def _pattern(value: str) -> bytes:
    return value[:60].encode(errors="ignore").translate(_TO_PATTERN)


@lru_cache(maxsize=4096)
def _outline(name: str, pattern: bytes) -> str:
    """The pattern with each run of one character cut to a single one."""
    return f"{name}={''.join([char for char, _ in groupby(pattern.decode())])}"
