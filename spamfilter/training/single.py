"""Learn one message that comes by itself, and not from a folder."""

from spamfilter.classify import senders
from spamfilter.classify.corrections import origin_of
from spamfilter.classify.verdict import Verdict
from spamfilter.features.tokenizer import has_gtube
from spamfilter.features.vectorizer import extract
from spamfilter.mail.raw import RawMessage
from spamfilter.training.labels import VERDICT, own_label
from spamfilter.training.trainer import SKIPPED, Trainer


def learn_as_told(trainer: Trainer, raw: RawMessage, label: int) -> str:
    """Learn a message on the user's word, and return what became of it."""
    features = extract(raw)
    if has_gtube(features.tokens):
        return SKIPPED
    identity, contact = raw.identity(), senders.contact_of(raw, trainer.senders.find)
    trainer.senders.note_label(identity, label, contact, origin_of(raw))
    return trainer.learn(identity, features, label)


def learn_own_verdict(trainer: Trainer, raw: RawMessage, verdict: Verdict) -> None:
    """Learn a new message by the filter's verdict on it, if that is sure enough."""
    label = own_label(verdict.log_ratio(trainer.model), verdict.verdict, trainer.model)
    if label is not None and not verdict.rule and not trainer.record(raw.identity()):
        trainer.learn(raw.identity(), extract(raw), label, VERDICT)
