"""Bring a model in line with whole mailboxes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from spamfilter.bayes.params import LABELS, SPAM
from spamfilter.features.vectorizer import PackedFeatures, extract_all, unpack
from spamfilter.mail.raw import RawMessage
from spamfilter.mailboxes import Folder, Source
from spamfilter.mailboxes.analysis import analyse_all
from spamfilter.parallel import SMALL_JOB
from spamfilter.training.trainer import KNOWN, Trainer

Item = TypeVar("Item")
Progress = Callable[[int], object]  # Is told each number of messages done.
Reading = tuple[bytes, PackedFeatures | None]  # An identity, and features unless it is known.


class Job(NamedTuple):
    source: Source
    label: int
    folder: int  # Its place among the folders given.


def interleave(groups: Iterable[Sequence[Item]]) -> list[Item]:
    """Merge so that each group keeps its order and is spread evenly.

    Error weights depend on the order: after a long run of one class, the rest looks too easy.
    """
    placed = [
        ((position + 0.5) / len(group), item)
        for group in groups
        for position, item in enumerate(group)
    ]
    placed.sort(key=lambda pair: pair[0])
    return [item for _, item in placed]


def train(
    trainer: Trainer,
    folders: Sequence[Folder],
    workers: int,
    problems: list[str],
    progress: Progress,
) -> list[Counter[str]]:
    """Learn the folders that are labelled spam or ham, and say what became of each one's mail."""
    run = _Run(trainer, folders)
    jobs = run.changed_jobs()
    progress(sum(tally[KNOWN] for tally in run.tallies))
    trainer.expect(len(jobs))
    moved = []
    readings = _read_all([job.source for job in jobs], workers, problems, run.known)
    for job, reading in zip(jobs, readings, strict=True):
        if reading and not run.take(job, *reading, may_relabel=False):
            moved.append(job)
        progress(1)
    # Relabelling waits until all is seen, as a message with a copy in a spam folder stays spam.
    moved.sort(key=lambda job: job.label != SPAM)
    readings = _read_all([job.source for job in moved], workers, problems)
    for job, reading in zip(moved, readings, strict=True):
        if reading:
            run.take(job, *reading, may_relabel=True)
    trainer.commit()
    return run.tallies


def forget(
    trainer: Trainer,
    sources: Sequence[Source],
    workers: int,
    problems: list[str],
    progress: Progress,
) -> Counter[bool]:
    """How many messages were forgotten (True), and how many had never been learned."""
    tally: Counter[bool] = Counter()
    trainer.expect(len(sources))
    for reading in _read_all(sources, workers, problems):
        if reading and reading[1]:
            tally[trainer.forget(reading[0], unpack(reading[1]))] += 1
        progress(1)
    trainer.commit()
    return tally


def _read_all(
    sources: Sequence[Source], workers: int, problems: list[str], known: Container[bytes] = ()
) -> Iterator[Reading | None]:
    def analyse(messages: list[RawMessage]) -> list[Reading]:
        identities = [raw.identity() for raw in messages]
        new = {key: one for key, one in zip(identities, messages, strict=True) if key not in known}
        packed = dict(zip(new, [one.packed() for one in extract_all(new.values())], strict=True))
        return [(identity, packed.get(identity)) for identity in identities]

    return analyse_all(analyse, sources, workers, problems)


class _Run:
    def __init__(self, trainer: Trainer, folders: Sequence[Folder]) -> None:
        self._trainer = trainer
        self._folders = folders
        self.tallies: list[Counter[str]] = [Counter() for _ in folders]
        large = sum(len(folder.sources) for folder in folders) >= SMALL_JOB
        self._files = trainer.writer.known_files() if large else []
        self.known = {identity for identity, _, _ in self._files}
        self._seen: tuple[set[bytes], set[bytes]] = (set(), set())  # In this run, by label.

    def changed_jobs(self) -> list[Job]:
        """Count the files that are as they were when learned, and order the others."""
        by_label = []
        for label, name in enumerate(LABELS):
            unchanged = {mark: key for key, of, mark in self._files if mark and of == label}
            groups = []
            for number, folder in enumerate(self._folders):
                if folder.label == name:
                    identities = [unchanged.get(source.key) for source in folder.sources]
                    self._seen[label].update(filter(None, identities))
                    pairs = zip(folder.sources, identities, strict=True)
                    groups.append([Job(source, label, number) for source, key in pairs if not key])
                    self.tallies[number][KNOWN] = len(identities) - len(groups[-1])
            by_label.append(interleave(groups))
        return interleave(by_label)

    def take(
        self, job: Job, identity: bytes, features: PackedFeatures | None, *, may_relabel: bool
    ) -> bool:
        """False if the message has to come again, with its features and leave to relabel."""
        outcome = KNOWN
        if identity not in self._seen[SPAM] and identity not in self._seen[job.label]:
            record = self._trainer.record(identity)
            fingerprint = job.source.key
            if record and record.label == job.label:
                if fingerprint not in (0, record.fingerprint):
                    self._trainer.note_file(identity, fingerprint)
            elif features and (may_relabel or not record or job.label == SPAM):
                outcome = self._trainer.learn(identity, unpack(features), job.label, fingerprint)
            else:
                return False
            self._seen[job.label].add(identity)
        self.tallies[job.folder][outcome] += 1
        return True
