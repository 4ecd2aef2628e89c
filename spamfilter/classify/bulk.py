"""Classify the messages of whole mailboxes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing

from spamfilter.bayes.model import Model
from spamfilter.classify.verdict import Verdict, judge
from spamfilter.config import Settings
from spamfilter.features.vectorizer import extract_all
from spamfilter.mail.raw import RawMessage
from spamfilter.mailboxes import Source
from spamfilter.mailboxes.analysis import analyse_all
from spamfilter.store.reader import Reader


def classify_all(
    sources: Sequence[Source], settings: Settings, problems: list[str]
) -> Iterator[tuple[Source, Verdict]]:
    """Verdicts in order. What cannot be read is added to `problems`; what has gone is left out."""
    with closing(Reader(settings.db)) as reader:

        def classify(messages: list[RawMessage]) -> list[Verdict]:
            batch = extract_all(messages)

            def judge_all(model: Model) -> list[Verdict]:
                return [judge(features, model, settings) for features in batch]

            if whole_model:
                return judge_all(whole_model)
            return reader.read(judge_all, batch)

        whole_model = None
        if len(sources) > 1:
            whole_model = reader.read_whole(len(sources))
            reader.close()  # An SQLite connection must not cross a fork.
        verdicts = analyse_all(classify, sources, settings.workers, problems)
        for source, verdict in zip(sources, verdicts, strict=True):
            if verdict:
                yield source, verdict
