"""Classify the messages of whole mailboxes."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from spamfilter.bayes.model import Model
from spamfilter.classify.senders import Contacts
from spamfilter.classify.verdict import Verdict, contacts_of, judge_message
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
    with closing(Reader(settings.db)) as reader:

        def classify(messages: list[RawMessage]) -> list[Verdict]:
            batch = extract_all(messages)

            def judge_all(model: Model, known: Contacts) -> list[Verdict]:
                pairs = zip(messages, batch, strict=True)
                return [judge_message(*pair, model, settings, known) for pair in pairs]

            if whole_model:
                return judge_all(whole_model, lambda _: all_contacts)
            return reader.read(lambda model: judge_all(model, contacts_of(reader)), batch)

        whole_model = None
        if len(sources) > 1:
            whole_model = reader.read_whole(len(sources))
            all_contacts = reader.read(lambda _: contacts.find(reader.connection, None))
            reader.close()  # An SQLite connection must not cross a fork.
        verdicts = analyse_all(classify, sources, settings.workers, problems)
        for source, verdict in zip(sources, verdicts, strict=True):
            if verdict:
                yield source, verdict
