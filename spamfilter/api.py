"""`SpamFilter`: the filter for Python programs."""

from __future__ import annotations

import os
import threading
from typing import Self

from spamfilter import config as configuration
from spamfilter.bayes.params import LABELS
from spamfilter.classify.verdict import Verdict, classify
from spamfilter.features.vectorizer import extract
from spamfilter.mail.raw import RawMessage, as_bytes
from spamfilter.store.opening import open_existing, open_writer
from spamfilter.store.reader import Reader
from spamfilter.training.trainer import KNOWN, SKIPPED, Trainer

Path = str | os.PathLike[str]


class SpamFilter:
    """A model file, found as the command finds it. Threads may share one `SpamFilter`.

    Messages are whole mails, as bytes or text. Faults raise `SpamfilterError`.
    """

    def __init__(self, db: Path | None = None, config: Path | None = None) -> None:
        self.settings = configuration.load(os.fspath(db or ""), os.fspath(config or ""))
        self._reader = Reader(self.settings.db)
        self._lock = threading.Lock()

    def classify(self, message: bytes | str) -> Verdict:
        with self._lock:
            return classify(as_bytes(message), self._reader, self.settings)

    def learn(self, message: bytes | str, label: str) -> str:
        """Learn as "spam" or "ham". Gives "learned", "relabelled" or "known"."""
        if label not in LABELS:
            raise ValueError(f'label must be "spam" or "ham", not {label!r}')
        raw = RawMessage(as_bytes(message))
        with open_writer(self.settings.db) as writer:
            trainer = Trainer(writer, self.settings.max_tokens)
            outcome = trainer.tell(raw, LABELS.index(label))
            return outcome if trainer.commit() or outcome == SKIPPED else KNOWN

    def forget(self, message: bytes | str) -> bool:
        """Take back what the message added. Gives False if it was never learned."""
        raw = RawMessage(as_bytes(message))
        with open_existing(self.settings.db) as writer:
            trainer = Trainer(writer, self.settings.max_tokens)
            trainer.forget(raw.identity(), extract(raw))
            return trainer.commit() > 0

    def close(self) -> None:
        with self._lock:
            self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
