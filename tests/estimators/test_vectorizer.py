"""Raw messages become a count matrix."""

import email
import email.policy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from spamfilter import MultinomialNB, Vectorizer
from spamfilter.features.vectorizer import count_tokens
from tests.support import mail

MESSAGES = [
    mail("meeting agenda meeting"),
    mail("meeting report"),
    mail("prize winner report"),
    mail("prize meeting claim"),
]


def bags(vectorizer, counts):
    tokens = vectorizer.get_feature_names_out()
    return [dict(zip(tokens[row.indices], row.data, strict=True)) for row in counts]


def test_rows_hold_the_filters_own_token_counts():
    vectorizer = Vectorizer()
    counts = vectorizer.fit_transform(iter(MESSAGES))
    assert counts.format == "csr"
    assert counts.has_canonical_format
    assert bags(vectorizer, counts) == [count_tokens(message) for message in MESSAGES]
    tokens = vectorizer.get_feature_names_out().tolist()
    assert vectorizer.vocabulary_ == {token: column for column, token in enumerate(sorted(tokens))}


@pytest.mark.parametrize("container", [list, iter, pd.Series, np.array])
def test_transform_agrees_with_fit_transform(container):
    assert_array_equal(
        Vectorizer(min_df=2).fit(container(MESSAGES)).transform(container(MESSAGES)).toarray(),
        Vectorizer(min_df=2).fit_transform(MESSAGES).toarray(),
    )


def test_unknown_tokens_are_ignored():
    vectorizer = Vectorizer().fit(MESSAGES)
    [bag] = bags(vectorizer, vectorizer.transform([mail("meeting zebra")]))
    assert "body:meeting" in bag
    assert "body:zebra" not in vectorizer.vocabulary_


def test_no_messages_give_no_rows():
    vectorizer = Vectorizer().fit(MESSAGES)
    assert vectorizer.transform([]).shape == (0, len(vectorizer.vocabulary_))


@pytest.mark.parametrize(
    "convert",
    [
        bytes.decode,
        lambda raw: raw.decode("ascii", "surrogateescape"),
        email.message_from_bytes,
        lambda raw: email.message_from_bytes(raw, policy=email.policy.default),
        lambda raw: email.message_from_string(raw.decode()),
    ],
    ids=["text", "escaped text", "Message", "EmailMessage", "Message from text"],
)
def test_every_form_of_a_message_gives_the_same_tokens(convert):
    raw = mail("see you at the café", "long " * 30, "Content-Type: text/plain; charset=utf-8\n")
    vectorizer = Vectorizer()
    assert bags(vectorizer, vectorizer.fit_transform([convert(raw)])) == [count_tokens(raw)]


@pytest.mark.parametrize(
    ("min_df", "kept"),
    [
        (1, ["agenda", "prize", "meeting"]),
        (2, ["prize", "meeting"]),
        (0.5, ["prize", "meeting"]),
        (0.6, ["meeting"]),
        (1.0, []),
    ],
)
def test_min_df_counts_messages(min_df, kept):
    vocabulary = Vectorizer(min_df=min_df).fit(MESSAGES).vocabulary_
    assert [word for word in ("agenda", "prize", "meeting") if f"body:{word}" in vocabulary] == kept


@pytest.mark.parametrize(
    ("messages", "complaint"),
    [
        (mail(), "not a single one"),
        (mail().decode(), "not a single one"),
        (email.message_from_bytes(mail()), "not a single one"),
        (pd.DataFrame({"raw": MESSAGES}), "not a table"),
        ([mail(), None], "not NoneType"),
        (None, "iterable of messages, not NoneType"),
    ],
)
@pytest.mark.parametrize("method", ["fit", "transform"])
def test_anything_but_messages_is_refused(method, messages, complaint):
    with pytest.raises(ValueError, match=complaint):
        getattr(Vectorizer().fit(MESSAGES), method)(messages)


@pytest.mark.parametrize("min_df", [-1, 1.5, "2", None])
def test_a_bad_min_df_is_refused(min_df):
    with pytest.raises(ValueError, match="min_df must be"):
        Vectorizer(min_df=min_df).fit(MESSAGES)


@pytest.mark.parametrize(("messages", "min_df"), [([], 1), ([], 0.5), (MESSAGES, 5)])
def test_an_empty_vocabulary_is_refused(messages, min_df):
    with pytest.raises(ValueError, match="vocabulary is empty"):
        Vectorizer(min_df=min_df).fit(messages)


def test_transform_needs_fit():
    with pytest.raises(NotFittedError):
        Vectorizer().transform(MESSAGES)


def test_a_pipeline_can_be_tuned_and_pickled():
    pipeline = make_pipeline(Vectorizer(), MultinomialNB())
    search = GridSearchCV(pipeline, {"vectorizer__min_df": [1, 2]}, cv=2, error_score="raise")
    search.fit(MESSAGES * 2, ["ham", "ham", "spam", "spam"] * 2)
    restored = pickle.loads(pickle.dumps(search.best_estimator_))
    queries = [mail("meeting agenda"), mail("prize winner")]
    assert restored.predict(queries).tolist() == ["ham", "spam"]
    assert "body:prize" in restored[:-1].get_feature_names_out()
