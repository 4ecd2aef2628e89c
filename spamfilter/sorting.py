"""Classify the messages of whole mailboxes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing

from spamfilter import classifier, mailboxes
from spamfilter.bayes.model import Model
from spamfilter.classifier import Verdict
from spamfilter.config import Settings
from spamfilter.errors import InputError
from spamfilter.features.vectorizer import extract
from spamfilter.mail.envelope import Envelope
from spamfilter.mailboxes import Source
from spamfilter.store.reader import Reader, preload


def classify_all(
    sources: Sequence[Source], settings: Settings, problems: list[str]
) -> Iterator[tuple[Source, Verdict]]:
    """Verdicts in order. What cannot be read is added to `problems`; what has gone is left out."""
    with closing(Reader(settings.db)) as reader:

        def load_whole(model: Model) -> Model | None:
            loaded = reader.connection and preload(reader.connection, model, len(sources))
            return model if loaded else None

        def classify(source: Source) -> Verdict | InputError:
            try:
                raw = mailboxes.read(source)
            except InputError as error:
                return error
            if whole_model:
                return classifier.judge(extract(Envelope(raw)), whole_model, settings)
            return classifier.classify(raw, reader, settings)

        whole_model = None
        results: Iterator[Verdict | InputError] = map(classify, sources)
        if len(sources) > 1:
            from spamfilter.parallel import ordered_map

            whole_model = reader.read(load_whole)
            reader.close()  # An SQLite connection must not cross a fork.
            results = ordered_map(classify, sources, settings.workers)
        for source, result in zip(sources, results, strict=True):
            if isinstance(result, Verdict):
                yield source, result
            elif not isinstance(result, mailboxes.Vanished):
                problems.append(str(result))
