"""Mail that an older tokenizer read is updated, and mail of one class is weighed again."""

import shutil

from spamfilter.training.jobs import interleave
from tests.store.generated import fill, maildir
from tests.store.models import checked, filtered, query, tables
from tests.store.processes import succeed


def test_train_adds_the_new_tokens_counts_nothing_twice_and_keeps_the_rest(db, tmp_path):
    mail = maildir(tmp_path / "Maildir", 30)
    succeed("train", mail, "--db", db)
    current = tables(db)
    # An older tokenizer had no word pairs, and wrote subjects differently.
    for table in ("tokens", "fields"):
        query(db, f"DELETE FROM {table} WHERE field = 'pair'")
    query(db, "UPDATE tokens SET token = upper(token) || '!' WHERE field = 'subject'")
    query(db, "UPDATE messages SET tokenizer = 1")
    deleted = mail / ".Junk/cur/0.spam:2,S"
    own_word = deleted.read_text().split()[-1]
    deleted.unlink()
    assert checked(db)["stale"] == 60

    assert "0 learned, 0 relabelled, 59 already known" in succeed("train", mail, "--db", db)
    assert checked(db)["stale"] == 1
    upgraded = tables(db)
    assert upgraded["messages"] == current["messages"]
    assert upgraded["measurements"] == current["measurements"]

    def rows(of, field):
        return {row[1]: row[2:] for row in of["tokens"] if row[0] == field}

    assert rows(upgraded, "body") == rows(current, "body")
    assert own_word in rows(upgraded, "body")
    for field in ("pair", "subject"):
        ham_only = {token: row for token, row in rows(current, field).items() if not row[3]}
        assert {} != ham_only.items() <= rows(upgraded, field).items()
    succeed("train", mail, "--db", db)
    assert tables(db) == upgraded


def test_one_class_and_then_the_other_weighs_mail_as_one_command_does(db, tmp_path):
    mail = maildir(tmp_path / "Maildir", 150)
    together = tmp_path / "together.db"
    succeed("train", mail, "--db", together)
    succeed("train", "--spam", mail / ".Junk", "--db", db)
    assert query(db, "SELECT count(*) FROM reserve") == [(150,)]
    succeed("train", "--ham", mail, "--db", db)
    assert query(db, "SELECT count(*) FROM reserve") == [(0,)]
    assert checked(db)["messages"] == {"ham": 150, "spam": 150}
    weights = "SELECT total(weight) FROM messages GROUP BY label"
    for (apart,), (joined,) in zip(query(db, weights), query(together, weights), strict=True):
        assert 0.8 < apart / joined < 1.2


def test_a_model_that_learned_missed_spam_as_ham_is_recognised_and_repaired(db, tmp_path):
    mail = maildir(tmp_path / "Maildir", 130)
    succeed("train", mail, "--db", db)
    query(db, "UPDATE messages SET basis = 'unknown'")
    assert not checked(db)["spoiled"]
    # The first release took the inbox at its word. Junk has emptied since.
    missed = fill(mail, "spam", range(200, 300))
    for path in missed:
        path.write_bytes(b"X-Spamfilter: ham; probability=0.01\n" + path.read_bytes())
    succeed("train", "--ham", *interleave([missed, fill(mail, "ham", range(200, 300))]), "--db", db)
    query(db, "UPDATE messages SET basis = 'unknown', score = iif(weight > 50, 2, -4)")
    shutil.rmtree(mail / ".Junk")
    status = checked(db)
    assert status["spoiled"]
    assert "spamfilter train --repair" in status["advice"]
    assert not filtered(db).startswith("spam")

    succeed("prior", "set", "0.05", "--db", db)
    succeed("train", "--repair", mail, "--db", db)
    status = checked(db)
    assert (status["spoiled"], status["messages"]) == (False, {"ham": 230, "spam": 130})
    assert status["prior_origin"] == "training"
    assert filtered(db).startswith("spam")
