"""Learn, relabel and forget messages.

The work is done in memory, with no lock held, and written by `commit` in one short transaction.
"""

from __future__ import annotations

from collections import deque

from spamfilter.bayes import calibration, weighting
from spamfilter.bayes.params import DEFAULTS, Params
from spamfilter.features.vectorizer import Features, PackedFeatures, unpack
from spamfilter.store import loading
from spamfilter.store.writer import Record, Writer

LEARNED, RELABELLED, KNOWN = "learned", "relabelled", "known"

# Bounds on memory, and on what an interrupted run has to do again.
_MAX_PENDING_MESSAGES = 20_000
_MAX_PENDING_TOKENS = 600_000


class Trainer:
    def __init__(self, writer: Writer, max_tokens: int, params: Params = DEFAULTS) -> None:
        self.writer = writer
        self._params = params
        self._max_tokens = max_tokens
        self._expected_messages = 0
        self._changed: list[set[str]] = []  # The tokens to write, by field.
        self._pending: dict[bytes, Record | None] = {}
        self._pending_features: dict[bytes, PackedFeatures] = {}
        self._fingerprints: dict[bytes, int] = {}
        self._stored_identities: set[bytes] | None = None  # Spares bulk work a query a message.
        writer.begin_reading()
        self._load()

    def expect(self, messages: int) -> None:
        """Say how much work is coming, so that the model can be read in the quickest way."""
        self._expected_messages = messages
        self._snapshot.expect(messages)
        whole = self._snapshot.is_whole and messages
        self._stored_identities = {row[0] for row in self.writer.known_files()} if whole else None

    def record(self, identity: bytes) -> Record | None:
        if identity in self._pending:
            return self._pending[identity]
        if self._stored_identities is not None and identity not in self._stored_identities:
            return None
        return self.writer.record(identity)

    def learn(self, identity: bytes, features: Features, label: int, fingerprint: int = 0) -> str:
        old = self.record(identity)
        if old and old.label == label:
            return KNOWN
        self._remove(features, old)
        self._snapshot.fetch(features)
        score = self.model.score(features.tokens, features.measurements)
        mix = sum(self._recent) / len(self._recent) if self._recent else 0.5
        class_size, draw = self.model.messages[label], identity[0] / 256
        weight = weighting.weight(score, label, mix, class_size, draw, self._params)
        telling = self.model.is_trained and not weighting.is_one_sided(label, mix)
        new = Record(label, weight, score if telling else None, mix, fingerprint)
        self._recent.append(label)
        self._add(identity, features, new)
        self._commit_if_due()
        return RELABELLED if old else LEARNED

    def forget(self, identity: bytes, features: Features) -> bool:
        """False if the message was never learned."""
        old = self.record(identity)
        if old:
            self._remove(features, old)
            self._add(identity, features, None)
            self._commit_if_due()
        return old is not None

    def note_file(self, identity: bytes, fingerprint: int) -> None:
        self._fingerprints[identity] = fingerprint

    def commit(self) -> int:
        """Write what is pending. Gives the number of messages, less those that others did first."""
        if not self._pending and not self._fingerprints:
            return 0
        pruned = False
        with self.writer.transaction() as changed_by_others:
            if changed_by_others:
                self._redo_pending()
            if self._pending:
                self.writer.save_records(self._pending)
                observations = self.writer.observations(self._params.calibration_window)
                self.model.scale, self.model.offset = calibration.fit(observations, self._params)
                self.writer.save_model(self.model, self._changed)
                self._changed = [set() for _ in self._changed]
                pruned = self.writer.prune(self._max_tokens)
            self.writer.save_fingerprints(self._fingerprints)
        if self._stored_identities is not None:
            self._stored_identities.update(self._pending)
        written = len(self._pending)
        self._pending, self._pending_features, self._fingerprints = {}, {}, {}
        if self.writer.begin_reading() or pruned:
            self._load()
        return written

    def _load(self) -> None:
        self._snapshot = loading.Snapshot(self.writer.connection, self._params)
        self.model = self._snapshot.model
        self._changed = [set() for _ in self.model.fields]
        self._recent = deque(
            self.writer.recent_labels(self._params.mix_window), self._params.mix_window
        )
        self.expect(self._expected_messages)

    def _touch(self, features: Features, record: Record) -> None:
        if record.weight:
            self._snapshot.fetch(features)
            for changed, tokens in zip(self._changed, features.tokens, strict=True):
                changed.update(tokens)

    def _remove(self, features: Features, old: Record | None) -> None:
        if old:
            self._touch(features, old)
            self.model.remove(features.tokens, features.measurements, old.label, old.weight)

    def _add(self, identity: bytes, features: Features, new: Record | None) -> None:
        if new:
            self._touch(features, new)
            self.model.add(features.tokens, features.measurements, new.label, new.weight)
        self._pending.pop(identity, None)  # The order of the records is the order of learning.
        self._pending[identity] = new
        self._pending_features[identity] = features.packed()
        self._fingerprints.pop(identity, None)  # That file had the old label.

    def _redo_pending(self) -> None:
        """Apply this run's changes, with the weights they have, to what others have written."""
        pending, self._pending = self._pending, {}
        self._load()
        for identity, new in pending.items():
            old = self.record(identity)
            if (old and old.label) != (new and new.label):
                features = unpack(self._pending_features[identity])
                self._remove(features, old)
                self._add(identity, features, new)

    def _commit_if_due(self) -> None:
        """The file never shrinks, so a small cap needs small commits, each of them pruned."""
        waiting = len(self._pending)
        if waiting >= _MAX_PENDING_MESSAGES or (
            waiting % 64 == 0
            and sum(map(len, self._changed)) > min(_MAX_PENDING_TOKENS, self._max_tokens)
        ):
            self.commit()
