import email
import os
from concurrent.futures import ThreadPoolExecutor
from email import message_from_bytes
from threading import Barrier

import pytest

from spamfilter import SpamFilter, SpamfilterError
from tests.store.generated import maildir, message
from tests.store.models import SPAM, learned, query, tables
from tests.support import run


@pytest.fixture
def db(tmp_path):
    return tmp_path / "model.db"


@pytest.fixture
def model(db):
    with SpamFilter(db) as model:
        yield model


def all_at_once(action, threads=8):
    gate = Barrier(threads)

    def act(number):
        gate.wait()
        return action(number)

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(act, range(threads)))


def test_only_learning_creates_the_model(model, db):
    verdict = model.classify(SPAM)
    assert (verdict.verdict, verdict.probability) == ("unsure", 0.5)
    assert verdict.reason.startswith("no model yet")
    assert model.forget(SPAM) is False
    assert not db.exists()


def test_learn_relabel_and_forget(model):
    outcomes = [model.learn(SPAM, label) for label in ("ham", "ham", "spam")]
    assert outcomes == ["learned", "known", "relabelled"]
    assert [model.forget(SPAM), model.forget(SPAM)] == [True, False]


@pytest.mark.parametrize("form", [bytes.decode, bytearray, memoryview, message_from_bytes])
def test_forms_of_one_message(form, model):
    model.learn(SPAM, "spam")
    assert model.learn(form(SPAM), "spam") == "known"


def test_text_with_half_a_surrogate_pair(model):
    assert model.learn("Subject: cut short \ud83d\n\nHello \udcff", "ham") == "learned"


def test_mistakes(model, db):
    with pytest.raises(ValueError, match='"spam" or "ham"'):
        model.learn(SPAM, "junk")
    with pytest.raises(TypeError, match="bytes or text, not int"):
        model.classify(7)
    db.write_text("Dear diary")
    for action in (model.classify, model.forget, lambda raw: model.learn(raw, "spam")):
        with pytest.raises(SpamfilterError, match="not an SQLite database"):
            action(SPAM)


def test_open_filter_follows_training_rebuilding_and_removal(model, db, tmp_path):
    mail = maildir(tmp_path / "Maildir", 30)
    assert model.classify(SPAM).verdict == "unsure"
    run("train", mail, "--db", db)
    assert model.classify(SPAM).verdict == "spam"
    before = model.classify(SPAM).log_odds
    run("train", "--fresh", maildir(tmp_path / "few" / "Maildir", 10), "--db", db)
    assert model.classify(SPAM).log_odds < before
    for path in tmp_path.glob("model.db*"):
        os.remove(path)
    assert "no model yet" in model.classify(SPAM).reason


def test_threads_share_a_filter(model, db):
    def work(thread):
        for number in range(4 * thread, 4 * thread + 4):
            for label in ("ham", "spam"):
                assert model.learn(message(label, number), label) == "learned"
                model.classify(SPAM)

    all_at_once(work)
    assert model.classify(SPAM).verdict == "spam"
    model.close()
    assert learned(db) == (32, 32)


def test_one_of_many_threads_learns_or_forgets_a_message(model):
    for _ in range(5):
        outcomes = all_at_once(lambda _: model.learn(SPAM, "spam"))
        assert sorted(outcomes) == ["known"] * 7 + ["learned"]
        assert sum(all_at_once(lambda _: model.forget(SPAM))) == 1


def test_a_parsed_message_with_a_long_header_is_the_same_mail(model):
    raw = b"X-Note: " + b"a long line " * 20 + b"ends\n\nHello\n"
    assert model.learn(raw, "ham") == "learned"
    assert model.learn(email.message_from_bytes(raw), "ham") == "known"


def test_one_filter_learns_as_a_new_one_for_each_message_would(model, db, tmp_path):
    other = tmp_path / "other.db"
    for number in range(45):
        for label in ("ham", "spam"):
            model.learn(message(label, number), label)
            SpamFilter(other).learn(message(label, number), label)
    assert query(db, "SELECT 1 FROM messages WHERE NOT weight")
    assert tables(db) == tables(other)
