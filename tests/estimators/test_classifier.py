"""`SpamClassifier` is the filter that the command runs, and `Metadata` gives its measurements."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from spamfilter import GaussianNB, Metadata, SpamClassifier
from tests.support import CORPUS, SAMPLES, mail, run

FILES = sorted(CORPUS.glob("*/*.eml"))
MESSAGES = [file.read_bytes() for file in FILES]
LABELS = np.array([file.parent.name for file in FILES])
QUERY_FILES = [*sorted(SAMPLES.glob("*.eml")), *FILES[::10]]
QUERIES = [file.read_bytes() for file in QUERY_FILES]


@pytest.fixture(scope="module")
def fitted():
    return SpamClassifier().fit(MESSAGES, LABELS)


def assert_equals_the_command(classifier):
    lines = run("classify", "--json", *QUERY_FILES).stdout.splitlines()
    expected = [json.loads(line) for line in lines]
    assert_allclose(
        classifier.predict_proba(QUERIES)[:, 1], [one["probability"] for one in expected], 1e-9
    )
    assert [one.verdict for one in classifier.classify(QUERIES)] == [
        one["verdict"] for one in expected
    ]


def test_it_equals_train_then_classify(fitted, model):
    assert_equals_the_command(fitted)


def test_it_holds_back_and_skips_what_train_does(tmp_path):
    ham = [mail(f"agenda for our meeting {n} today", f"notes {n}") for n in range(300)]
    spam = [mail(f"cheap pills win {n} money now", f"prize {n}") for n in range(300)]
    ham += [mail("cheap pills win money now", "prize"), ham[0], spam[0]]
    for label, messages in (("ham", ham), ("spam", spam)):
        (tmp_path / label).mkdir()
        for number, message in enumerate(messages):
            (tmp_path / label / f"{number:03}.eml").write_bytes(message)
    done = run("train", tmp_path / "ham", tmp_path / "spam")
    assert b"contradict" in done.stdout + done.stderr
    assert_equals_the_command(SpamClassifier().fit(ham + spam, [0] * len(ham) + [1] * len(spam)))


@pytest.mark.parametrize("kind", [int, bool])
def test_labels_may_be_numbers_or_booleans(fitted, kind):
    other = SpamClassifier().fit(iter(MESSAGES), (LABELS == "spam").astype(kind))
    assert_array_equal(other.predict_proba(QUERIES), fitted.predict_proba(QUERIES))
    assert other.predict(QUERIES).dtype == kind
    assert_array_equal(other.predict(QUERIES), fitted.predict(QUERIES) == "spam")


def test_unsure_mail_is_predicted_to_be_ham(fitted):
    messages = [*MESSAGES[::5], mail(), mail("Claim your prize at our meeting")]
    verdicts = [one.verdict for one in fitted.classify(messages)]
    assert set(verdicts) == {"ham", "unsure", "spam"}
    assert fitted.predict(messages).tolist() == [one.replace("unsure", "ham") for one in verdicts]
    assert_array_equal(fitted.decision_function(messages) > 0, np.array(verdicts) == "spam")
    assert_allclose(np.exp(fitted.predict_log_proba(QUERIES)).sum(axis=1), 1)
    assert fitted.predict_proba([]).shape == (0, 2)


def test_it_can_be_pickled_cloned_and_cross_validated(fitted):
    restored = pickle.loads(pickle.dumps(fitted))
    assert_array_equal(restored.predict_proba(QUERIES), fitted.predict_proba(QUERIES))
    with pytest.raises(NotFittedError):
        clone(fitted).predict(QUERIES)
    assert cross_val_score(fitted, MESSAGES, LABELS, cv=3, scoring="roc_auc").mean() > 0.9


@pytest.mark.parametrize(
    ("parameters", "labels", "complaint"),
    [
        ({}, ["good", "bad"], "must hold both"),
        ({}, [1, 1], "must hold both"),
        ({}, [0, 1, 1], "inconsistent numbers"),
        ({"spam_cutoff": 1}, [0, 1], "spam_cutoff"),
        ({"max_tokens": 5}, [0, 1], "max_tokens"),
    ],
)
def test_bad_input_is_refused(parameters, labels, complaint):
    with pytest.raises(ValueError, match=complaint):
        SpamClassifier(**parameters).fit(MESSAGES[:2], labels)


def test_too_little_training_is_warned_of():
    with pytest.warns(UserWarning, match="too little training"):
        SpamClassifier().fit(MESSAGES[:2], [0, 1])


def test_metadata_names_its_columns_and_marks_what_is_missing():
    table = Metadata().set_output(transform="pandas").transform([mail("12345"), mail("hello")])
    assert table["hops"].isna().all()
    assert table["digits"][0] > table["digits"][1] == 0


def test_metadata_feeds_gaussian_nb():
    pipeline = make_pipeline(Metadata(), GaussianNB())
    assert cross_val_score(pipeline, MESSAGES, LABELS, cv=3, scoring="roc_auc").mean() > 0.7
