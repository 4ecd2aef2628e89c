"""Weigh mail of one class again when the other class comes.

A message's weight comes from its contrast with the other class. So the features of mail that is
learned while there is no other class are kept in the model, and that mail is later mixed in with
the other class, as if both had come at once.
"""

from collections.abc import Sequence

from spamfilter.bayes.params import HAM, SPAM
from spamfilter.features.vectorizer import Features, PackedFeatures, unpack
from spamfilter.training.trainer import Trainer

Reserved = tuple[bytes, PackedFeatures]  # A message's identity and features.

# The reserve is bounded, and in proportion under a small cap on tokens.
_MAX_MESSAGES = 5000
_CAP_PER_MESSAGE = 200


class Reserve:
    def __init__(self, trainer: Trainer, max_tokens: int) -> None:
        self._trainer = trainer
        self._size = min(_MAX_MESSAGES, max_tokens // _CAP_PER_MESSAGE)
        self._keeps_every = 0  # One new message in so many is kept, or none if this is 0.
        self._offered = 0

    def plan(self, coming: Sequence[int]) -> list[Reserved]:
        """Prepare for so many ham and spam. Return the messages to `weigh_again` among them."""
        trainer, params = self._trainer, self._trainer.model.params
        held = trainer.model.messages
        sizes = [before + more for before, more in zip(held, coming, strict=True)]
        self._keeps_every = 0
        if min(sizes) < params.minimum_class:
            room = self._size - trainer.writer.reserve_size()
            if max(sizes) >= params.mix_window and room > 0:
                self._keeps_every = -(-sum(coming) // room)
            return []
        if coming[HAM if held[HAM] < held[SPAM] else SPAM] >= params.minimum_class:
            reserved = trainer.writer.reserve()
            for identity, packed in reserved:
                trainer.unweigh(identity, unpack(packed))
            return reserved
        if min(sizes) >= params.established_class:  # The other class has come a little at a time.
            for identity, _ in trainer.writer.reserve():
                trainer.reserve(identity, None)
        return []

    def offer(self, identity: bytes, features: Features) -> None:
        """Keep a new message's features, if the plan calls for that."""
        self._offered += 1
        if self._keeps_every and self._offered % self._keeps_every == 0:
            self._trainer.reserve(identity, features)

    def weigh_again(self, reserved: Reserved) -> None:
        identity, packed = reserved
        self._trainer.weigh_again(identity, unpack(packed))
