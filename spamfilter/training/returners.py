"""Deal with known messages that turn up in a new place or with new marks.

This waits until a run has seen all folders, since what one copy means depends on the others.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from spamfilter.bayes.params import HAM, SPAM
from spamfilter.store.history import Arrival, Copy
from spamfilter.store.writer import Record
from spamfilter.training import labels
from spamfilter.training.jobs import Job, JobReader, Reading
from spamfilter.training.labels import (
    DOUBTFUL,
    FOLDER,
    GTUBE,
    PUT_BACK,
    TOLD,
    UNCONFIRMED,
    USER,
    VERDICT,
    Belief,
)
from spamfilter.training.trainer import Trainer


class _Sighting(NamedTuple):
    job: Job
    reading: Reading | None  # None where only its marks have changed.


class Returners:
    """Works out the user's latest act on each message, and learns that."""

    def __init__(self, trainer: Trainer, trained: Collection[str], *, is_told: bool) -> None:
        self._trainer = trainer
        self._trained = trained  # The keys of the folders that have had their first training.
        self._is_told = is_told
        self._sightings: dict[bytes, list[_Sighting]] = {}

    def add(self, job: Job, identity: bytes, reading: Reading | None = None) -> None:
        record = self._trainer.record(identity)
        if reading and record and record.label == job.label:
            reading = reading._replace(packed=None)  # Seldom needed, and there may be very many.
        self._sightings.setdefault(identity, []).append(_Sighting(job, reading))

    def settle(
        self, reader: JobReader, gone: Collection[int], first_seen: Collection[bytes]
    ) -> Iterator[tuple[Job, str]]:
        """Learn what has to change, and yield what became of each message that did.

        `gone` are the keys of the copies that have vanished, and `first_seen` the identities that
        were new in this run.
        """
        trainer = self._trainer
        changes: list[tuple[bytes, _Sighting, Belief | None]] = []
        for identity, sightings in self._sightings.items():
            record = trainer.record(identity)
            if self._is_told:
                belief: Belief | None = Belief(sightings[0].job.label, TOLD)
            elif identity in first_seen:
                belief = _belief_in_twins(sightings, record)
            else:
                belief = self._belief(identity, sightings, record, gone)
            if (belief and belief.label) != (record and record.label):
                changes.append((identity, _best(sightings, belief), belief))
            else:
                if belief:
                    trainer.confirm(identity, belief.basis)
                self._note(identity, belief)
        unread = [one.job.source for _, one, _ in changes if not _has_features(one)]
        late_readings = reader.read(unread)
        for identity, sighting, belief in changes:
            reading = sighting.reading if _has_features(sighting) else next(late_readings)
            if not reading or not (features := reading.features):
                continue  # It stays as it was, and the next run sees the same change.
            if belief:
                yield sighting.job, trainer.learn(identity, features, *belief)
                reading.note_sender(trainer.senders, belief.label)
            else:
                trainer.forget(identity, features)
                trainer.history.note_arrival(identity, Arrival("spam", 0.0, PUT_BACK))
            self._note(identity, belief)

    def _belief(
        self,
        identity: bytes,
        sightings: list[_Sighting],
        record: Record | None,
        gone: Collection[int],
    ) -> Belief | None:
        """Return the label that a message should have from now on, or None for no label."""
        history = self._trainer.history
        held = record and Belief(record.label, record.basis)
        arrival = history.arrival(identity) or Arrival(None, 0.0)
        before, found = history.copies(identity), [one.job.copy for one in sightings]
        learned = SPAM if not held and arrival.waiting == UNCONFIRMED else held and held.label
        if arrival.waiting == GTUBE:
            return None
        if arrival.expected_in:
            is_sure = arrival.log_ratio >= self._trainer.model.params.sure_spam
            return _belief_after_own_move(arrival.expected_in, before, found, held, is_sure=is_sure)
        if before:
            moved = labels.moves(before, found, gone, self._trained)
            label = labels.label_by_move(moved, learned, arrival.verdict)
            label = labels.label_by_marks(before, found, learned) if label is None else label
            return held if label is None else Belief(label, USER)
        # It was learned from a pipe or by the first release, or it has come back from Trash.
        suggested = [one.job.label for one in sightings if one.job.copy.role != "all"]
        if not suggested or learned == max(suggested):
            return held
        label = max(suggested)
        # The user's word holds, unless the stamp shows that delivery put it somewhere else.
        stamps = {one.reading.stamp for one in sightings if one.reading} - {None}
        has_moved = any((stamp == "spam") != (label == SPAM) for stamp in stamps)
        return held if held and held.basis == TOLD and not has_moved else Belief(label, USER)

    def _note(self, identity: bytes, belief: Belief | None) -> None:
        history = self._trainer.history
        copies = [one.job.copy for one in self._sightings[identity]]
        if arrival := history.arrival(identity):
            known = {copy.key for copy in history.copies(identity)}
            roles = {copy.role for copy in copies if copy.key not in known} - {"all"}
            waiting = None if belief else arrival.waiting
            if roles and arrival.expected_in:
                arrival = arrival._replace(expected_in=None)
                if waiting == DOUBTFUL and "junk" in roles:
                    waiting = UNCONFIRMED
                elif waiting == UNCONFIRMED:
                    waiting = PUT_BACK
            history.note_arrival(identity, arrival._replace(waiting=waiting))
        for copy in copies:
            history.note_copy(identity, copy)


def _belief_in_twins(sightings: list[_Sighting], record: Record | None) -> Belief | None:
    """Judge further copies of a new message. One in a spam folder wins, except over a rescue."""
    held = record and Belief(record.label, record.basis)
    roles = {one.job.copy.role for one in sightings}
    was_called_spam = any(one.reading and one.reading.stamp == "spam" for one in sightings)
    if was_called_spam and ("inbox" in roles or held == Belief(HAM, USER)):
        return Belief(HAM, USER)
    if any(one.job.label == SPAM for one in sightings) and not (held and held.label == SPAM):
        return Belief(SPAM, FOLDER)
    return held or (Belief(HAM, USER) if "ham" in roles else None)


def _belief_after_own_move(
    destination: str, before: list[Copy], found: list[Copy], held: Belief | None, *, is_sure: bool
) -> Belief | None:
    """Judge a message that `sort` set out to move. Anywhere else, the user has had a hand in it."""
    known = {copy.key for copy in before}
    new = [copy for copy in found if copy.key not in known and copy.role != "all"]
    if elsewhere := [copy.role for copy in new if copy.folder != destination]:
        return Belief(SPAM if "junk" in elsewhere else HAM, USER)
    if any(copy.role == "junk" for copy in new):
        return held or (Belief(SPAM, VERDICT) if is_sure else None)
    return None if new and held == Belief(SPAM, VERDICT) else held


def _best(sightings: list[_Sighting], belief: Belief | None) -> _Sighting:
    """Choose the copy in whose folder a change is reported."""
    return next(
        (one for one in sightings if belief and one.job.label == belief.label), sightings[0]
    )


def _has_features(sighting: _Sighting) -> bool:
    return bool(sighting.reading and sighting.reading.packed)
