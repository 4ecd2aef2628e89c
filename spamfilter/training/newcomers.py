"""Deal with the messages that training sees for the first time."""

from collections import deque
from collections.abc import Collection, Iterator
from operator import attrgetter
from typing import NamedTuple

from spamfilter.bayes.model import Model
from spamfilter.bayes.params import HAM, SPAM, WEIGHT_UNIT
from spamfilter.classify.verdict import judge
from spamfilter.config import Settings
from spamfilter.features.vectorizer import Features, unpack
from spamfilter.store.history import Arrival
from spamfilter.training import labels
from spamfilter.training.jobs import Job, Reading
from spamfilter.training.judging import Judge
from spamfilter.training.labels import (
    CONTRADICTED,
    DOUBTFUL,
    FOLDER,
    UNCONFIRMED,
    USER,
    VERDICT,
    Belief,
)
from spamfilter.training.trainer import WAITING, Trainer

# So many more stamped spam may lie in the inbox than in Junk, and still be taken for rescues.
_SPARE_RESCUES = 3
_AGREEMENT_WINDOW = 100
_FEWEST_PLAIN_SPAM = 3


class _Message(NamedTuple):
    job: Job
    reading: Reading

    @property
    def features(self) -> Features:
        """These are unpacked each time, as they take ten times the memory then."""
        assert self.reading.packed
        return unpack(self.reading.packed)


def _is_unread_in_inbox(job: Job) -> bool:
    return job.label == HAM and job.folder.role == "inbox" and "S" not in job.source.flags


class Newcomers:
    """Learns a folder's first mail at its word, and later mail only with good reason."""

    def __init__(self, trainer: Trainer, settings: Settings, trained: Collection[str]) -> None:
        self._trainer = trainer
        self._settings = settings
        self._trained = trained  # The keys of the folders that have had their first training.
        self._judge = Judge(trainer, settings)
        self._could_judge = trainer.model.is_trained or self._judge.read(attrgetter("is_trained"))
        self.held_back: list[Job] = []
        self._put_off: list[_Message] = []
        self._suspects: list[_Message] = []
        self._stamped_spam_in_inbox: list[_Message] = []
        self._disagreements: deque[bool] = deque(maxlen=_AGREEMENT_WINDOW)

    def take(self, job: Job, reading: Reading, features: Features) -> str:
        """Return what became of the message. `finish` may yet change that."""
        message = _Message(job, reading)
        is_first = job.folder.key not in self._trained
        if not reading.stamp and (is_first or not self._could_judge):
            return self._take_at_its_word(message, features)
        if reading.stamp == "spam" and job.folder.role == "inbox":
            self._stamped_spam_in_inbox.append(message)
            return WAITING
        return self._take_filtered(message, features, is_first=is_first)

    def finish(self) -> Iterator[tuple[Job, str]]:
        """Settle what waited for the end of the run, and yield what became of it."""
        trainer, params = self._trainer, self._trainer.model.params
        # Early in the run, the model could not yet tell that these labels were wrong.
        for message in self._suspects:
            (job, reading), features = message, message.features
            score = trainer.score_without(reading.identity, features)
            if labels.is_contradicted(score, job.label, self._suspicion(job), trainer.model):
                trainer.forget(reading.identity, features)
                self._put_off.append(message)
        held_back = []
        holds_spam = self._inbox_holds_spam()
        for message in self._put_off:
            job, features = message.job, message.features
            score = trainer.score(features)
            is_likely_spam = holds_spam and _is_unread_in_inbox(job)
            limit = params.unread_suspicion if is_likely_spam else params.contradiction
            if labels.is_contradicted(score, job.label, limit, trainer.model):
                held_back.append(message)
            else:
                yield job, self._learn(message, features, Belief(job.label, FOLDER), score)
        if held_back or self._stamped_spam_in_inbox:
            trainer.commit()  # This fits the calibration, which the rest depends on.
        for message in held_back:
            self.held_back.append(message.job)
            log_ratio = self._verdict(message.features)[1]
            yield message.job, self._wait(message, Arrival(None, log_ratio, CONTRADICTED))
        yield from self._settle_rescues()

    def _suspicion(self, job: Job) -> float:
        params = self._trainer.model.params
        return params.unread_suspicion if _is_unread_in_inbox(job) else params.suspicion

    def _inbox_holds_spam(self) -> bool:
        """Tell whether much of the unread mail that was put off is plainly spam.

        The rest of it is then likely to be spam too, and a few of those, once learned, would make
        the others pass. Ham of a new kind is put off as well, but the model doubts that it is spam.
        """
        params = self._trainer.model.params
        ham = [message for message in self._put_off if _is_unread_in_inbox(message.job)]
        if len(ham) < _FEWEST_PLAIN_SPAM:
            return False
        self._trainer.commit()  # This fits the calibration.
        plain = sum(self._verdict(message.features)[1] > params.plain_spam for message in ham)
        return plain >= max(_FEWEST_PLAIN_SPAM, params.plain_spam_share * len(ham))

    def _take_at_its_word(self, message: _Message, features: Features) -> str:
        job, reading = message
        trainer, params = self._trainer, self._trainer.model.params
        is_marked = (
            labels.is_answered(job.source) if job.label == HAM else job.folder.label != "spam"
        )
        if is_marked:
            return self._learn(message, features, Belief(job.label, USER))
        score = trainer.score(features)
        if labels.is_contradicted(score, job.label, self._suspicion(job), trainer.model):
            self._put_off.append(message)
            return WAITING
        outcome = self._learn(message, features, Belief(job.label, FOLDER), score)
        record = trainer.record(reading.identity)
        if record and record.weight >= params.suspect_weight * WEIGHT_UNIT:
            self._suspects.append(message)
        return outcome

    def _take_filtered(
        self, message: _Message, features: Features, *, is_first: bool, is_rescue: bool = False
    ) -> str:
        """Deal with a message that may lie where it does only because the filter put it there."""
        job, reading = message
        verdict, log_ratio = self._verdict(features)
        arrival = Arrival(reading.stamp or verdict, log_ratio)
        own_label = labels.own_label(log_ratio, verdict, self._trainer.model)
        if is_rescue:
            belief = Belief(HAM, USER)
        elif job.label == SPAM and (job.folder.role != "junk" or reading.stamp != "spam"):
            belief = Belief(SPAM, USER)
        elif job.label == SPAM:
            if own_label != SPAM and not is_first:
                return self._wait(message, arrival._replace(waiting=UNCONFIRMED))
            belief = Belief(SPAM, VERDICT)
        elif labels.is_vouched_for(job.source, job.folder):
            belief = Belief(HAM, USER)
        elif self._is_plausible_ham(reading, features) or own_label == HAM:
            belief = Belief(HAM, VERDICT)
        else:
            return self._wait(message, arrival._replace(waiting=DOUBTFUL))
        self._trainer.history.note_arrival(reading.identity, arrival)
        return self._learn(message, features, belief)

    def _is_plausible_ham(self, reading: Reading, features: Features) -> bool:
        """Tell whether to believe mail that is merely likely to be ham.

        A model with little ham is sure of nothing, so it has to. A model that is being built from
        mail that an earlier one has filtered does so while that mail looks clean.
        """
        params = self._trainer.model.params
        is_thin = self._judge.read(lambda model: model.messages[HAM]) < params.thin_class
        if reading.stamp == "spam" or (self._could_judge and not is_thin):
            return False
        score = self._judge.read(
            lambda model: model.score(features.tokens, features.measurements), features
        )
        if is_thin:
            return score < (params.suspicion if reading.stamp == "ham" else 0)
        self._disagreements.append(score > 0)
        return score < 0 and sum(self._disagreements) <= params.clean_share * _AGREEMENT_WINDOW

    def _settle_rescues(self) -> Iterator[tuple[Job, str]]:
        """Mail in the inbox that was stamped as spam is a rescue, if delivery files such mail.

        Where it is only tagged, or where senders forge the stamp, most of it is in the inbox.
        """
        found = self._stamped_spam_in_inbox
        if not found:
            return
        filed, left = self._trainer.history.spam_verdicts()
        is_rescue = left + len(found) <= filed + _SPARE_RESCUES
        for message in found:
            outcome = self._take_filtered(
                message, message.features, is_first=False, is_rescue=is_rescue
            )
            yield message.job, outcome

    def _verdict(self, features: Features) -> tuple[str, float]:
        """Return the verdict of the models alone, and the log likelihood ratio."""

        def judge_by(model: Model) -> tuple[str, float]:
            verdict = judge(features, model, self._settings)
            return verdict.verdict, verdict.log_ratio(model)

        return self._judge.read(judge_by, features)

    def _learn(
        self, message: _Message, features: Features, belief: Belief, score: float | None = None
    ) -> str:
        job, reading = message
        if belief.label == SPAM or belief.basis == USER:
            reading.note_sender(self._trainer.senders, belief.label)
        self._trainer.history.note_copy(reading.identity, job.copy)
        return self._trainer.learn(reading.identity, features, *belief, score)

    def _wait(self, message: _Message, arrival: Arrival) -> str:
        job, reading = message
        self._trainer.history.note_arrival(reading.identity, arrival)
        self._trainer.history.note_copy(reading.identity, job.copy)
        return WAITING
