"""Run labelled mail through the real classifier and trainer, with a model kept in memory."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spamfilter.bayes.params import DEFAULTS, LABELS, Params
from spamfilter.classify.verdict import Verdict, judge
from spamfilter.config import Settings
from spamfilter.evaluation.examples import Example
from spamfilter.features.vectorizer import PackedFeatures, extract_all, unpack
from spamfilter.mail.raw import RawMessage
from spamfilter.mailboxes import Folder
from spamfilter.mailboxes.analysis import analyse_all
from spamfilter.store.connection import MEMORY
from spamfilter.store.loading import Snapshot
from spamfilter.store.opening import open_writer
from spamfilter.training import bulk
from spamfilter.training.bulk import Progress
from spamfilter.training.trainer import Trainer

_EARLY_MESSAGES = 200
_COMMIT_GAP_SHARE = 0.02
_MAX_COMMIT_GAP = 200
_MAX_SUBJECT = 100


class Scored(NamedTuple):
    source: str
    subject: str
    label: int
    verdict: Verdict

    @property
    def error(self) -> float:
        """The log odds against the label."""
        return -self.verdict.log_odds if self.label else self.verdict.log_odds

    def as_dict(self) -> dict[str, object]:
        return {"source": self.source, **self.verdict.as_dict(), "label": LABELS[self.label]}


class _Reading(NamedTuple):
    identity: bytes
    subject: str
    features: PackedFeatures


def replay(
    examples: Sequence[Example],
    settings: Settings,
    problems: list[str],
    progress: Progress = lambda done: None,
    params: Params = DEFAULTS,
) -> list[Scored]:
    """Score each message, then learn it. What cannot be read is added to `problems`."""
    results = []
    with open_writer(MEMORY) as writer:
        trainer = Trainer(writer, settings.max_tokens, params)
        trainer.expect(sys.maxsize)
        next_commit = 1
        for (source, label), reading in _read_all(examples, settings, problems, progress):
            features = unpack(reading.features)
            verdict = judge(features, trainer.model, settings)
            results.append(Scored(source.name, reading.subject, label, verdict))
            trainer.learn(reading.identity, features, label)
            if len(results) == next_commit:
                trainer.commit()
                next_commit += _commit_gap(len(results))
    return results


def train_then_test(
    training: Sequence[Example],
    held_out: Sequence[Example],
    settings: Settings,
    problems: list[str],
    progress: Progress = lambda done: None,
    params: Params = DEFAULTS,
) -> list[Scored]:
    """Learn `training` as `spamfilter train` does, then score `held_out` with no feedback."""
    folders = [
        Folder(name, name, [example.source for example in training if example.label == label])
        for label, name in enumerate(LABELS)
    ]
    with open_writer(MEMORY) as writer:
        trainer = Trainer(writer, settings.max_tokens, params)
        bulk.train(trainer, folders, settings, problems, progress)
        # Read back as classify would: the trainer's copy works out its evidence a little late.
        snapshot = Snapshot(writer.connection, params)
        snapshot.expect(sys.maxsize)
        model = snapshot.model
        return [
            Scored(source.name, subject, label, judge(unpack(packed), model, settings))
            for (source, label), (_, subject, packed) in _read_all(
                held_out, settings, problems, progress
            )
        ]


def _commit_gap(messages: int) -> int:
    """A commit refits the calibration, which is slow, and moves it less as the model grows."""
    if messages < _EARLY_MESSAGES:
        return 1
    return min(round(messages * _COMMIT_GAP_SHARE), _MAX_COMMIT_GAP)


def _read_all(
    examples: Sequence[Example], settings: Settings, problems: list[str], progress: Progress
) -> Iterator[tuple[Example, _Reading]]:
    readings = analyse_all(_read, [one.source for one in examples], settings.workers, problems)
    for example, reading in zip(examples, readings, strict=True):
        if reading:
            yield example, reading
        progress(1)


def _read(messages: list[RawMessage]) -> list[_Reading]:
    return [
        _Reading(raw.identity(), raw.subject[:_MAX_SUBJECT], features.packed())
        for raw, features in zip(messages, extract_all(messages), strict=True)
    ]
