"""Learn, relabel and forget messages.

The work is done in memory, with no lock held, and written by `commit` in one short transaction.
"""

import sys
from collections import deque
from typing import NamedTuple

from spamfilter.bayes import calibration, weighting
from spamfilter.bayes.model import Model
from spamfilter.bayes.params import DEFAULTS, Params
from spamfilter.features import tokenizer
from spamfilter.features.vectorizer import Features, PackedFeatures, unpack
from spamfilter.store import loading
from spamfilter.store.history import History
from spamfilter.store.writer import Record, Writer
from spamfilter.training import upgrade
from spamfilter.training.labels import TOLD, Belief
from spamfilter.training.senders import Senders

# What can become of a message.
LEARNED, RELABELLED, KNOWN = "learned", "relabelled", "known"
WAITING, SKIPPED = "waiting", "skipped"

# Bounds on memory, and on what an interrupted run has to do again.
_MAX_PENDING_MESSAGES = 20_000
_MAX_PENDING_TOKENS = 600_000

_NO_FEATURES: PackedFeatures = ([], (), "")


class _Change(NamedTuple):
    stored: Record | None  # As it was in the file when the change was decided.
    new: Record | None
    features: PackedFeatures


class Trainer:
    """Changes a model in memory, one message at a time, and commits those changes to its file."""

    def __init__(
        self,
        writer: Writer,
        max_tokens: int,
        params: Params = DEFAULTS,
        earlier: loading.Snapshot | None = None,
    ) -> None:
        """Pass the `snapshot` of a trainer that has committed as `earlier` to spare fetching it."""
        self.writer = writer
        self.history = History(writer)
        self.senders = Senders(writer)
        self._params = params
        self._max_tokens = max_tokens
        self._expected_messages = 0
        self._pending: dict[bytes, _Change] = {}
        self._changed: list[set[str]] = []  # The tokens to write, by field.
        self._amended: dict[bytes, Record] = {}  # Records whose counts stay as they are.
        self._reread: Model | None = None  # See `upgrade`.
        self._reserve: dict[bytes, PackedFeatures | None] = {}
        writer.begin_reading()
        self._load(earlier)

    def expect(self, messages: int) -> None:
        """Say how much work is coming, so that the model can be read in the quickest way."""
        self._expected_messages = messages
        self.snapshot.expect(messages)

    def record(self, identity: bytes) -> Record | None:
        if identity in self._pending:
            return self._pending[identity].new
        return self._amended.get(identity) or self.writer.record(identity)

    def model_for(self, features: Features) -> Model:
        """Return the model as it is now, ready to judge a message with these features."""
        self.snapshot.fetch(features)
        return self.model

    def score(self, features: Features) -> float:
        return self.model_for(features).score(features.tokens, features.measurements)

    def learn(
        self,
        identity: bytes,
        features: Features,
        label: int,
        basis: str = TOLD,
        score: float | None = None,
    ) -> str:
        """Learn or relabel a message. `score` spares scoring a new message a second time."""
        old = self.record(identity)
        if old and old.label == label:
            self.refresh(identity, features)
            self.confirm(identity, basis)
            return KNOWN
        self._learn(identity, features, old, Belief(label, basis), score)
        return RELABELLED if old else LEARNED

    def _learn(
        self,
        identity: bytes,
        features: Features,
        old: Record | None,
        belief: Belief,
        score: float | None = None,
    ) -> None:
        label, basis = belief
        self._remove(features, old)
        if old or score is None:
            score = self.score(features)
        mix = sum(self._recent) / len(self._recent) if self._recent else 0.5
        class_size, draw = self.model.messages[label], identity[0] / 256
        weight = weighting.weight(score, label, mix, class_size, draw, self._params)
        is_fair_test = self.model.is_trained and not weighting.is_one_sided(label, mix)
        new = Record(label, weight, score if is_fair_test else None, mix, basis, tokenizer.VERSION)
        self._recent.append(label)
        self._add(features, new)
        self._note_change(identity, old, new, features)

    def forget(self, identity: bytes, features: Features) -> bool:
        """Take back what a message added. Return False if it was never learned."""
        old = self.record(identity)
        if old:
            self._remove(features, old)
            self._note_change(identity, old, None, features)
            self._reserve[identity] = None
            self.history.erase(identity)
        return old is not None

    def unweigh(self, identity: bytes, features: Features) -> None:
        """Take back a message's counts and keep its record, ahead of `weigh_again`."""
        if old := self.record(identity):
            self._remove(features, old)
            new = old._replace(weight=0, score=None)
            self._add(features, new)
            self._note_change(identity, old, new, features)

    def weigh_again(self, identity: bytes, features: Features) -> None:
        """Learn a message from the reserve anew, with the weight that it deserves today."""
        self._reserve[identity] = None
        if old := self.record(identity):
            self._learn(identity, features, old, Belief(old.label, old.basis))

    def score_without(self, identity: bytes, features: Features) -> float:
        """Return the score that all other learned mail gives a message."""
        record = self.record(identity)
        self._remove(features, record)
        score = self.score(features)
        self._add(features, record)
        return score

    def confirm(self, identity: bytes, basis: str) -> None:
        """Record a new basis for the label that a message already has."""
        if (record := self.record(identity)) and record.basis != basis:
            self._amend(identity, record._replace(basis=basis))

    def refresh(self, identity: bytes, features: Features | None) -> None:
        """Update a message that an older tokenizer read. One of no weight needs no features."""
        record = self.record(identity)
        if not record or record.tokenizer == tokenizer.VERSION or (record.weight and not features):
            return
        if features:
            self._reread = self._reread or loading.empty_model(self._params)
            self._reread.add(features.tokens, features.measurements, record.label, record.weight)
        self._amend(identity, record._replace(tokenizer=tokenizer.VERSION))

    def reserve(self, identity: bytes, features: Features | None) -> None:
        """Keep a message's features in the file until it can be weighed again, or drop them."""
        self._reserve[identity] = _without_text(features) if features else None

    def commit(self) -> int:
        """Write what is pending. Return the number of messages, less those others did first."""
        has_notes = self.history.unsaved or self.senders.has_unsaved_contacts
        if not (self._pending or self._amended or self._reserve or has_notes):
            return 0
        is_altered = False  # Whether the file differs from the model in memory.
        with self.writer.transaction() as changed_by_others:
            if changed_by_others:
                self._redo_pending()
            self.writer.amend_records(self._amended)
            records = {identity: change.new for identity, change in self._pending.items()}
            self.writer.save_records(records)
            if self._amended and self._reread:
                self._raise_to(self._reread)
            if records or any(self._changed):
                self._calibrate_if_due(len(records))
                self.writer.save_model(self.model, self._changed)
                if any(self._changed):
                    self.snapshot.retire()
                is_altered = self.writer.prune(self._max_tokens)
                if any(change.stored and change.stored.weight for change in self._pending.values()):
                    is_altered |= self.writer.cover_leftovers()
            self.writer.save_reserve(self._reserve)
            self.senders.save()
            self.history.save()
        self._pending, self._amended, self._reserve = {}, {}, {}
        self._changed = [set() for _ in self._changed]
        if self.writer.begin_reading() or is_altered:
            self._load()
        return len(records)

    def commit_if_due(self) -> None:
        """Commit if much is pending. The file never shrinks, so a small cap needs small commits."""
        if len(self._pending) + len(self._amended) >= _MAX_PENDING_MESSAGES or sum(
            map(len, self._changed)
        ) > min(_MAX_PENDING_TOKENS, self._max_tokens):
            self.commit()

    def _calibrate_if_due(self, new_messages: int) -> None:
        """Fit the calibration once for each hundredth of its window, as a fit is slow."""
        total, window = sum(self.model.messages), self._params.calibration_window
        if not new_messages or total % max(1, min(total, window) // 100) < new_messages:
            observations = self.writer.observations(window)
            self.model.scale, self.model.offset = calibration.fit(observations, self._params)

    def _load(self, earlier: loading.Snapshot | None = None) -> None:
        self.snapshot = self.writer.snapshot(self._params, earlier)
        self.model = self.snapshot.model
        self._changed = [set() for _ in self.model.fields]
        window = self._params.mix_window
        self._recent = deque(self.writer.recent_labels(window), window)
        self.expect(self._expected_messages)

    def _touch(self, features: Features, record: Record) -> None:
        if record.weight:
            self.snapshot.fetch(features)
            for changed, tokens in zip(self._changed, features.tokens, strict=True):
                changed.update(tokens)

    def _remove(self, features: Features, old: Record | None) -> None:
        if old:
            self._touch(features, old)
            self.model.remove(features.tokens, features.measurements, old.label, old.weight)

    def _add(self, features: Features, new: Record | None) -> None:
        if new:
            self._touch(features, new)
            self.model.add(features.tokens, features.measurements, new.label, new.weight)

    def _note_change(
        self, identity: bytes, old: Record | None, new: Record | None, features: Features
    ) -> None:
        # The order of the records is the order of learning.
        earlier = self._pending.pop(identity, None)
        stored = earlier.stored if earlier else old
        # Most mail of a first training is like this, and `_redo_pending` never needs its features.
        is_inert = not stored and new and not new.weight and new.basis != TOLD
        packed = _NO_FEATURES if is_inert else _without_text(features)
        self._pending[identity] = _Change(stored, new, packed)

    def _amend(self, identity: bytes, record: Record) -> None:
        if change := self._pending.get(identity):
            self._pending[identity] = change._replace(new=record)
        else:
            self._amended[identity] = record

    def _redo_pending(self) -> None:
        """Apply this run's changes, with the weights they have, to what others have written."""
        pending, self._pending = self._pending, {}
        self._load()
        for identity, (expected, new, packed) in pending.items():
            stored = self.writer.record(identity)
            if (stored and stored.label) != (expected and expected.label):
                # Another program has dealt with the message, and only the user's word outranks it.
                is_done = (stored and stored.label) == (new and new.label)
                if is_done or (new and new.basis != TOLD):
                    continue
            features = unpack(packed)
            self._remove(features, stored)
            self._add(features, new)
            self._pending[identity] = _Change(stored, new, packed)

    def _raise_to(self, reread: Model) -> None:
        self.snapshot.expect(sys.maxsize)
        raised = upgrade.raise_counts(self.model, reread)
        for changed, tokens in zip(self._changed, raised, strict=True):
            changed.update(tokens)


def _without_text(features: Features) -> PackedFeatures:
    """Pack only what is counted. The text of a long message serves only to judge it."""
    return *features.packed()[:2], ""
