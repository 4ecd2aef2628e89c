"""Bring a model in line with whole mailboxes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple, TypeVar

from spamfilter import mailboxes
from spamfilter.bayes.model import HAM, LABELS, SPAM
from spamfilter.errors import InputError
from spamfilter.features.vectorizer import PackedFeatures, extract, unpack
from spamfilter.mail.envelope import Envelope
from spamfilter.mailboxes import Folder, Source
from spamfilter.parallel import SMALL_JOB, ordered_map
from spamfilter.training.trainer import KNOWN, Trainer

Item = TypeVar("Item")
VANISHED, UNREADABLE = "vanished", "unreadable"
FORGOTTEN, NOT_KNOWN = "forgotten", "not known"


class Job(NamedTuple):
    source: Source
    label: int
    folder: int  # Its place among the folders given.


class Reading(NamedTuple):
    identity: bytes
    features: PackedFeatures | None  # Not worked out for a message that is known already.


class Outcome(NamedTuple):
    tallies: list[Counter[str]]  # What became of each folder's messages.
    problems: list[str]

    def count_failure(self, folder: int, error: InputError) -> None:
        """Mail that was deleted during the run is no fault."""
        vanished = isinstance(error, mailboxes.Vanished)
        self.tallies[folder][VANISHED if vanished else UNREADABLE] += 1
        if not vanished:
            self.problems.append(str(error))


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
    workers: int = 0,
    progress: Callable[[int], object] = lambda done: None,
) -> Outcome:
    """Learn the folders that are labelled spam or ham. A copy in both kinds is spam."""
    run = _Run(trainer, folders)
    jobs = run.changed_jobs()
    progress(sum(tally[KNOWN] for tally in run.outcome.tallies))
    trainer.expect(len(jobs))
    for job, reading in zip(jobs, ordered_map(run.read, jobs, workers), strict=True):
        run.take(job, reading)
        progress(1)
    run.finish()
    trainer.commit()
    return run.outcome


def forget(
    trainer: Trainer,
    sources: Sequence[Source],
    workers: int = 0,
    progress: Callable[[int], object] = lambda done: None,
) -> Outcome:
    outcome = Outcome([Counter()], [])
    trainer.expect(len(sources))
    for reading in ordered_map(_read, sources, workers):
        if isinstance(reading, InputError):
            outcome.count_failure(0, reading)
        elif reading.features:
            known = trainer.forget(reading.identity, unpack(reading.features))
            outcome.tallies[0][FORGOTTEN if known else NOT_KNOWN] += 1
        progress(1)
    trainer.commit()
    return outcome


def _read(source: Source, known: Container[bytes] = ()) -> Reading | InputError:
    try:
        envelope = Envelope(mailboxes.read(source))
    except InputError as error:
        return error
    identity = envelope.identity()
    return Reading(identity, None if identity in known else extract(envelope).packed())


class _Run:
    def __init__(self, trainer: Trainer, folders: Sequence[Folder]) -> None:
        self._trainer = trainer
        self._folders = folders
        self.outcome = Outcome([Counter() for _ in folders], [])
        large = sum(len(folder.sources) for folder in folders) >= SMALL_JOB
        self._known = trainer.writer.known_files() if large else []
        self._known_by_label: list[set[bytes]] = []
        self._seen: tuple[set[bytes], set[bytes]] = (set(), set())  # In this run, by label.
        self._maybe_ham_now: list[Job] = []

    def changed_jobs(self) -> list[Job]:
        """Count the files that are as they were when learned, and order the others."""
        by_label = []
        for label, name in enumerate(LABELS):
            unchanged = {mark: key for key, of, mark in self._known if mark and of == label}
            groups = []
            for number, folder in enumerate(self._folders):
                if folder.label == name:
                    identities = [unchanged.get(source.fingerprint) for source in folder.sources]
                    self._seen[label].update(filter(None, identities))
                    pairs = zip(folder.sources, identities, strict=True)
                    groups.append([Job(source, label, number) for source, key in pairs if not key])
                    self.outcome.tallies[number][KNOWN] = len(identities) - len(groups[-1])
            by_label.append(interleave(groups))
            self._known_by_label.append({key for key, of, _ in self._known if of == label})
        return interleave(by_label)

    def read(self, job: Job) -> Reading | InputError:
        return _read(job.source, self._known_by_label[job.label])

    def take(self, job: Job, reading: Reading | InputError, *, last_chance: bool = False) -> None:
        tally = self.outcome.tallies[job.folder]
        if isinstance(reading, InputError):
            self.outcome.count_failure(job.folder, reading)
            return
        identity, features = reading
        if identity in self._seen[SPAM] or identity in self._seen[job.label]:
            tally[KNOWN] += 1
            return
        record = self._trainer.record(identity)
        if record and record.label == SPAM and job.label == HAM and not last_chance:
            # Its copy in a spam folder may be still to come.
            self._maybe_ham_now.append(job)
            return
        self._seen[job.label].add(identity)
        fingerprint = job.source.fingerprint
        if features is None or (record and record.label == job.label):
            tally[KNOWN] += 1
            if record and fingerprint not in (0, record.fingerprint):
                self._trainer.note_file(identity, fingerprint)
        else:
            tally[self._trainer.learn(identity, unpack(features), job.label, fingerprint)] += 1

    def finish(self) -> None:
        for job in self._maybe_ham_now:
            self.take(job, self.read(job), last_chance=True)
