"""Bring a model in line with whole mailboxes."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import repeat
from statistics import median
from typing import NamedTuple

from spamfilter.bayes.params import HAM, LABELS, SPAM
from spamfilter.classify.verdict import GTUBE_LOG_ODDS
from spamfilter.config import Settings
from spamfilter.features import tokenizer
from spamfilter.mailboxes import Folder, RemoteSource, Source
from spamfilter.parallel import SMALL_JOB
from spamfilter.scoring import likelihood
from spamfilter.store.history import Arrival
from spamfilter.training import labels
from spamfilter.training.jobs import Job, JobReader, Reading, in_learning_order, interleave
from spamfilter.training.labels import CALLED_SPAM, GTUBE, TOLD
from spamfilter.training.newcomers import Newcomers
from spamfilter.training.reserve import Reserve, Reserved
from spamfilter.training.returners import Returners
from spamfilter.training.trainer import KNOWN, SKIPPED, WAITING, Trainer

Progress = Callable[[int], object]  # Is told each number of messages done.

# A new folder of unknown name is checked once so much other mail is learned, by such a sample.
_BEFORE_CHECK = 600
_SAMPLE = 15
_SMALLEST_SAMPLE = 3
_DOWNLOADS_PER_COMMIT = 1000  # So that a training over a broken connection can resume.


class Waiting(NamedTuple):
    """A copy of a message that is not learned with the label of the folder that it lies in."""

    source: Source
    folder: Folder
    identity: bytes
    reason: str  # One of the reasons in `labels`.
    log_ratio: float | None  # As it was when first seen; None if the user called it spam.


class Report(NamedTuple):
    tallies: list[Counter[str]]  # What became of each folder's messages.
    waiting: list[Waiting]
    held_back: list[Job]  # What this run held back, as the other mail contradicts its label.
    spam_like: list[Folder]  # Folders of unknown name that were left out, as they look like spam.


def train(
    trainer: Trainer,
    folders: Sequence[Folder],
    settings: Settings,
    problems: list[str],
    progress: Progress = lambda done: None,
    *,
    is_told: bool = False,
) -> Report:
    """Learn from the folders. With `is_told`, their labels are the user's word on each message."""
    reader = JobReader(settings.workers, problems)
    # A model that gets a few messages at a time may be someone's layer, though not named as one.
    is_few = is_told and sum(len(folder.sources) for folder in folders) < SMALL_JOB
    reader.wants_origins = is_few or bool(settings.shared_db)
    return _Run(trainer, folders, settings, reader, progress, is_told=is_told).train()


def forget(
    trainer: Trainer,
    sources: Sequence[Source],
    workers: int,
    problems: list[str],
    progress: Progress,
) -> Counter[bool]:
    """Return how many messages were forgotten (True), and how many had never been learned."""
    tally: Counter[bool] = Counter()
    trainer.expect(len(sources))
    for reading in JobReader(workers, problems).read(sources):
        if reading and (features := reading.features):
            tally[trainer.forget(reading.identity, features)] += 1
            trainer.commit_if_due()
        progress(1)
    trainer.commit()
    return tally


class _Run:
    """One training of a set of folders."""

    def __init__(
        self,
        trainer: Trainer,
        folders: Sequence[Folder],
        settings: Settings,
        reader: JobReader,
        progress: Progress,
        *,
        is_told: bool,
    ) -> None:
        self._trainer, self._history = trainer, trainer.history
        self._folders = folders
        self._reader = reader
        self._progress = progress
        self._is_told = is_told
        self._trained = self._history.trained_folders()
        self._newcomers = Newcomers(trainer, settings, self._trained)
        self._returners = Returners(trainer, self._trained, is_told=is_told)
        self._outcomes: dict[Source, str] = {}  # Of the messages that are not simply known.
        self._spam_like: list[Folder] = []
        self._gone: list[tuple[str, set[int]]] = []
        self._unlearned = self._history.unlearned_identities()
        self._first_seen: set[bytes] = set()
        self._known: set[bytes] = set()  # Identities whose features need not be worked out.
        self._reserve = Reserve(trainer, settings.max_tokens)
        self._downloads = 0

    def train(self) -> Report:
        trainer = self._trainer
        self._read_sent()
        stale = self._history.stale_keys(tokenizer.VERSION)
        by_folder = [self._jobs_in(folder, stale) for folder in self._folders]
        total = sum(map(len, by_folder))
        trainer.expect(total)
        if total:
            self._reader.contacts = trainer.senders.find(None)
        self._reader.looks_for_sent = any(folder.role == "all" for folder in self._folders)
        if total >= SMALL_JOB:
            self._known = trainer.writer.identities(tokenizer.VERSION)
        self._take_all(by_folder)
        self._outcomes.update((job.source, outcome) for job, outcome in self._newcomers.finish())
        gone = set[int]().union(*(keys for _, keys in self._gone))
        for job, outcome in self._returners.settle(self._reader, gone, self._first_seen):
            self._outcomes[job.source] = outcome
        self._note_folders()
        trainer.commit()
        return self._report()

    def _read_sent(self) -> None:
        for folder in self._folders:
            if folder.role != "sent" or folder.label != "skip":
                continue
            known = self._marks_in(folder)
            sources = [source for source in folder.sources if source.key not in known]
            for source, found in zip(sources, self._reader.read_sent(sources), strict=True):
                if found:
                    self._trainer.senders.note_contacts(found[1])
                    self._history.note_copy(found[0], labels.copy_of(source, folder))
                self._count_download(source)
        self._trainer.commit()

    def _count_download(self, source: Source) -> None:
        if isinstance(source, RemoteSource):
            self._downloads += 1
            if self._downloads % _DOWNLOADS_PER_COMMIT == 0:
                self._trainer.commit()

    def _marks_in(self, folder: Folder) -> dict[int, str]:
        """Return the marks of the copies that are known in a folder, and note which have gone."""
        known = self._history.marks_by_key(folder.key)
        if folder.is_whole and (gone := known.keys() - [source.key for source in folder.sources]):
            self._gone.append((folder.key, gone))
        return known

    def _jobs_in(self, folder: Folder, stale: set[int]) -> list[Job]:
        """Return the messages that have to be read, and count the others as known."""
        if folder.label == "skip":
            return []
        known, marks_of = self._marks_in(folder), labels.marks_of
        if self._is_told:
            settled = self._history.told_keys(folder.key, folder.label) - stale
            changed = [source for source in folder.sources if source.key not in settled]
        else:
            changed = [
                source
                for source in folder.sources
                if known.get(source.key) != marks_of(source) or source.key in stale
            ]
        jobs = []
        for source in changed:
            label = LABELS.index(folder.label) if self._is_told else labels.label_of(source, folder)
            if label is None:
                self._outcomes[source] = SKIPPED
            elif self._is_told or source.key not in known or source.key in stale:
                jobs.append(Job(source, folder, label))
            else:
                identity = self._history.identity_at(folder.key, source.key)
                self._returners.add(Job(source, folder, label), identity)
        if folder.label in LABELS:
            self._progress(len(folder.sources) - len(jobs))
        return jobs

    def _take_all(self, by_folder: list[list[Job]]) -> None:
        """Learn a start from the folders whose names tell, check the others, and go on with all."""
        unchecked = [jobs for jobs in by_folder if jobs and self._is_unchecked(jobs[0].folder)]
        if unchecked:
            others = [jobs for jobs in by_folder if jobs and not self._is_unchecked(jobs[0].folder)]
            start = [jobs[: _BEFORE_CHECK // 2] for jobs in _by_label(in_learning_order(others))]
            size = min(map(len, start))
            first = interleave(jobs[: 2 * size] for jobs in start)
            self._take_in_turn(first)
            taken = {id(job) for job in first}
            by_folder = [[job for job in jobs if id(job) not in taken] for jobs in others]
            by_folder += [jobs for jobs in unchecked if not self._is_left_out(jobs)]
        self._take_in_turn(in_learning_order(by_folder))

    def _is_unchecked(self, folder: Folder) -> bool:
        return folder.role == "other" and not self._is_told and folder.key not in self._trained

    def _is_left_out(self, jobs: list[Job]) -> bool:
        """Leave out a folder whose mail looks like spam, since it may be a spam folder."""
        model = self._trainer.model
        if len(jobs) < _SMALLEST_SAMPLE or not model.is_trained:
            return False
        sample = self._reader.sample([job.source for job in jobs], _SAMPLE)
        ratios = [likelihood.log_ratio(one, self._trainer.model_for(one)) for one in sample]
        if not ratios or median(ratios) < model.params.spam_like_folder:
            return False
        self._spam_like.append(jobs[0].folder)
        self._outcomes.update((job.source, SKIPPED) for job in jobs)
        self._progress(len(jobs))
        return True

    def _take_in_turn(self, jobs: list[Job]) -> None:
        reserved = self._reserve.plan(list(map(len, _by_label(jobs))))
        readings = self._reader.read([job.source for job in jobs], self._known)
        groups: list[Sequence[Job | Reserved]] = [jobs, reserved]
        for item in interleave(groups) if reserved else jobs:
            if isinstance(item, Job):
                reading = next(readings)
                self._outcomes[item.source] = self._take(item, reading) if reading else SKIPPED
                self._count_download(item.source)
                self._progress(1)
            else:
                self._reserve.weigh_again(item)
            self._trainer.commit_if_due()

    def _take(self, job: Job, reading: Reading) -> str:
        trainer, identity, features = self._trainer, reading.identity, reading.features
        if reading.is_gtube or (job.folder.role == "all" and self._was_sent(reading)):
            if reading.is_gtube:  # It waits for good, so that `sort` moves it.
                self._history.note_arrival(identity, Arrival(None, GTUBE_LOG_ODDS, GTUBE))
            self._history.note_copy(identity, job.copy)
            return SKIPPED
        is_known = identity in self._first_seen or identity in self._unlearned
        if is_known or trainer.record(identity) or features is None:
            trainer.refresh(identity, features)
            self._returners.add(job, identity, reading)
            return KNOWN
        self._first_seen.add(identity)
        self._reserve.offer(identity, features)
        if not self._is_told:
            return self._newcomers.take(job, reading, features)
        reading.note_sender(trainer.senders, job.label)
        self._history.note_copy(identity, job.copy)
        return trainer.learn(identity, features, job.label, TOLD)

    def _was_sent(self, reading: Reading) -> bool:
        roles = [copy.role for copy in self._history.copies(reading.identity)]
        return reading.is_sent or "sent" in roles

    def _note_folders(self) -> None:
        for folder_key, keys in self._gone:
            self._history.note_gone(folder_key, keys)
        for folder in self._folders:
            is_trained = folder.is_whole or (len(folder.sources) > 1 and not self._is_told)
            is_learned = folder.label in LABELS and folder not in self._spam_like
            if folder.key and is_trained and is_learned and folder.key not in self._trained:
                self._history.note_folder(folder.key, folder.role, is_trained=True)

    def _report(self) -> Report:
        misplaced = self._history.misplaced()
        outcomes, waiting, tallies = self._outcomes, [], []
        for folder in self._folders:
            if folder.label == "skip":
                tallies.append(Counter({SKIPPED: len(folder.sources)}))
                continue
            for source in [source for source in folder.sources if source.key in misplaced]:
                identity, reason, log_ratio = misplaced[source.key]
                waiting.append(Waiting(source, folder, identity, reason or CALLED_SPAM, log_ratio))
                if reason:
                    outcomes[source] = SKIPPED if reason == GTUBE else WAITING
            tallies.append(Counter(map(outcomes.get, folder.sources, repeat(KNOWN))))
        return Report(tallies, waiting, self._newcomers.held_back, self._spam_like)


def _by_label(jobs: Sequence[Job]) -> list[list[Job]]:
    return [[job for job in jobs if job.label == label] for label in (HAM, SPAM)]
