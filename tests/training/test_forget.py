import os

from tests.store.generated import maildir, message
from tests.store.models import SPAM, learned, query, tables
from tests.store.processes import succeed
from tests.support import run


def test_forget_restores_the_tables_and_the_scores(trained, tmp_path):
    def scores():
        return succeed("classify", "--json", mail, "--db", trained)

    mail = maildir(tmp_path / "Maildir", 60)
    before = tables(trained), scores()
    succeed("train", mail, "--db", trained)
    succeed("train", "--ham", mail / ".Junk/cur/5.spam:2,S", "--db", trained)
    assert scores() != before[1]
    assert succeed("forget", mail, "--db", trained) == "120 forgotten, 0 not known.\n"
    assert (tables(trained), scores()) == before
    assert succeed("forget", mail, "--db", trained) == "0 forgotten, 120 not known.\n"


def test_forget_knows_a_message_that_a_mail_store_has_marked(trained):
    before = tables(trained)
    run("train", "--ham", "--db", trained, stdin=SPAM)
    run("forget", "--db", trained, stdin=b"Status: RO\r\n" + SPAM.replace(b"\n", b"\r\n"))
    assert tables(trained) == before


def test_forget_creates_no_model(db, mailbox):
    assert succeed("forget", mailbox, "--db", db) == "0 forgotten, 24 not known.\n"
    assert not os.listdir(db.parent)


def test_message_of_another_tokenizer_leaves_the_sums_alone(trained):
    query(trained, "UPDATE messages SET tokenizer = 0")
    before = tables(trained)
    run("forget", "--db", trained, stdin=message("spam", 5000))
    for table in ("tokens", "fields", "measurements"):
        assert tables(trained)[table] == before[table]
    assert learned(trained) == (30, 29)

    run("train", "--spam", "--db", trained, stdin=message("ham", 5000))
    assert learned(trained) == (29, 30)
    run("forget", "--db", trained, stdin=message("ham", 5000))
    assert tables(trained)["tokens"] == before["tokens"]
