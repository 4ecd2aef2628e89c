"""A message as the models' input: bags of tokens, and measurements."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from spamfilter.features import metadata, tokenizer
from spamfilter.mail.message import Message
from spamfilter.mail.raw import RawMessage

MAX_WORDS = 250
MAX_BYTES = 1600

PackedFeatures = tuple[list[str], Sequence[float | None]]


class Features:
    """The distinct tokens of each field, and the metadata.

    A token counts once in a message: repeats are far from independent, and cheap to forge.
    """

    __slots__ = ("_packed", "measurements", "tokens")

    def __init__(
        self, tokens: Sequence[Collection[str]], measurements: Sequence[float | None]
    ) -> None:
        self.tokens = tokens
        self.measurements = measurements
        self._packed: PackedFeatures | None = None

    def packed(self) -> PackedFeatures:
        """One string for each field: a tenth of the memory, and far quicker to pickle."""
        return self._packed or (list(map("\n".join, self.tokens)), self.measurements)


def unpack(packed: PackedFeatures) -> Features:
    features = Features([field.split("\n") if field else () for field in packed[0]], packed[1])
    features._packed = packed
    return features


def extract(raw: RawMessage) -> Features:
    return extract_all([raw])[0]


def extract_all(batch: Iterable[RawMessage]) -> list[Features]:
    messages = list(map(Message, batch))
    openings = list(map(_opening, messages))
    measurements = list(map(metadata.measure, messages, openings))
    bags = [list(map(set, tokens)) for tokens in map(tokenizer.tokenize, messages, openings)]
    return list(map(Features, bags, measurements))


def count_tokens(raw: bytes) -> dict[str, int]:
    """A bag of words, with keys such as `body:hello`."""
    message = Message(RawMessage(raw))
    fields = zip(tokenizer.FIELDS, tokenizer.tokenize(message, _opening(message)), strict=True)
    return Counter([f"{field}:{token}" for field, tokens in fields for token in tokens])


def _opening(message: Message) -> str:
    """A limit in bytes gives about as many tokens in Chinese as in English."""
    opening = " ".join(message.text.split(None, MAX_WORDS)[:MAX_WORDS])[:MAX_BYTES]
    if opening.isascii():
        return opening
    return opening.encode(errors="ignore")[:MAX_BYTES].decode(errors="ignore")
