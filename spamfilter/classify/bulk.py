"""Classify the messages of whole mailboxes."""

from collections.abc import Iterator, Sequence

from spamfilter.bayes.model import Model
from spamfilter.classify.verdict import Verdict, judge_message, judge_with
from spamfilter.config import Settings
from spamfilter.features.vectorizer import extract_all
from spamfilter.mail.raw import RawMessage
from spamfilter.mailboxes import Source
from spamfilter.mailboxes.analysis import analyse_all
from spamfilter.store import contacts
from spamfilter.store.reader import Reader


def classify_all(
    sources: Sequence[Source], settings: Settings, problems: list[str]
) -> Iterator[tuple[Source, Verdict]]:
    """Yield verdicts in order. What cannot be read is added to `problems`, unless it has gone."""
    reader = Reader.from_settings(settings)
    whole_model = reader.read_whole(len(sources)) if len(sources) > 1 else None
    all_contacts = None
    if whole_model and not reader.shared:
        all_contacts = reader.read(lambda _: contacts.find(reader.connection, None))

    def classify(messages: list[RawMessage]) -> list[Verdict]:
        batch = extract_all(messages)
        pairs = list(zip(messages, batch, strict=True))
        if whole_model and (known := all_contacts) is not None:
            return [judge_message(*pair, whole_model, settings, lambda _: known) for pair in pairs]

        def judge_all(model: Model) -> list[Verdict]:
            return [judge_with(reader, *pair, whole_model or model, settings) for pair in pairs]

        return reader.read(judge_all, () if whole_model else batch)

    verdicts = analyse_all(classify, sources, settings.workers, problems)
    for source, verdict in zip(sources, verdicts, strict=True):
        if verdict:
            yield source, verdict
