import os

from tests.store.generated import maildir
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


def test_forgetting_a_message_that_gives_other_tokens_by_now_leaves_a_sound_model(db):
    run("train", "--spam", "--db", db, stdin=SPAM)
    query(db, "UPDATE tokens SET token = token || '?' WHERE length(token) > 4")
    assert run("forget", "--db", db, stdin=SPAM).stdout == b"1 forgotten, 0 not known.\n"
    assert learned(db) == (0, 0)
