import pytest

from spamfilter.mailboxes import FolderNames
from tests.mailboxes.builders import ONE, TWO, label, labels, maildir, mboxrd, write

MAILDIR_PLUS_PLUS = {
    "spam": [
        *(".Junk", ".SPAM", ".Junk E-mail", ".Bulk Mail", ".[Gmail].Spam", ".INBOX.Junk"),
        *(".Junk.2025", ".Courrier ind&AOk-sirable", ".&BCEEPwQwBDw-", ".迷惑メール"),
    ],
    "ham": [
        ".Archive",
        ".Not Spam",
        ".Junk.Not Spam",
        ".Lists.spamassassin-users",
        ".R&-D",
        ".&A-",
    ],
    "skip": [".Trash", ".Trash.Junk", ".Sent Items", ".Drafts", ".Entw&APw-rfe", ".Junk.Trash"],
    "unknown": [".Spam reports"],
}
NESTED = {
    "INBOX": "ham",
    "Work": "ham",
    "Lists/python": "ham",
    "Junk": "spam",
    "Junk/old": "spam",
    "Junk/Not Spam": "ham",
    "Trash/Work": "skip",
    "[Gmail]/Spam": "spam",
    "[Gmail]/All Mail": "ham",
    "[Gmail]/Sent Mail": "skip",
}


@pytest.mark.parametrize(
    ("name", "expected"),
    [(name, expected) for expected, names in MAILDIR_PLUS_PLUS.items() for name in names],
)
def test_maildir_plus_plus(tmp_path, name, expected):
    root = maildir(tmp_path / "ana")
    maildir(root / name)
    assert labels(root) == {".": "ham", name: expected}
    assert label(root / name) == expected


def test_nested_folders_mean_the_same_walked_into_or_named(tmp_path):
    root = tmp_path / "Mail/ana@spam.example"
    for name in NESTED:
        maildir(root / name)
    assert labels(root) == NESTED
    assert {name: label(root / name / "cur") for name in NESTED} == NESTED


@pytest.mark.parametrize(
    ("inside", "path"),
    [
        (".", ".Junk/"),
        (".", ".Junk/cur"),
        (".", ".Junk/cur/1.host:2,S"),
        (".Junk", "."),
        (".Junk/cur", "."),
        (".Junk/cur", "1.host:2,S"),
        (".Junk/new", ".."),
    ],
)
def test_every_way_to_point_at_junk(tmp_path, monkeypatch, inside, path):
    maildir(maildir(tmp_path / "Maildir") / ".Junk")
    monkeypatch.chdir(tmp_path / "Maildir" / inside)
    assert label(path) == "spam"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("Maildir", "ham"),
        (".maildir", "ham"),
        ("INBOX", "ham"),
        ("caught", "unknown"),
        ("home/spam/Maildir", "ham"),
        ("home/spam/INBOX", "ham"),
        ("junk/x/Maildir", "ham"),
        ("junk/x/caught", "unknown"),
        ("trash/spam", "spam"),
    ],
)
def test_a_lone_maildir_and_its_ancestors(tmp_path, path, expected):
    assert label(maildir(tmp_path / path)) == expected


def test_a_junk_sibling_shows_a_mailbox_but_a_corpus_does_not(tmp_path):
    for name in ("a/Work", "a/Junk", "b/ham", "b/spam", "b/unsorted"):
        maildir(tmp_path / name)
    assert labels(tmp_path / "a") == {"Work": "ham", "Junk": "spam"}
    assert labels(tmp_path / "b") == {"ham": "ham", "spam": "spam", "unsorted": "unknown"}


@pytest.mark.parametrize(
    ("path", "count", "expected"),
    [
        ("Junk", 1, "spam"),
        ("spam-2025.mbox", 2, "spam"),
        ("Junk.mbox/mbox", 2, "spam"),
        ("Inbox", 1, "ham"),
        ("mail/ana", 1, "ham"),
        ("export.mbox", 2, "unknown"),
        ("spam.eml", 1, "unknown"),
        ("Mail/saved.eml", 1, "unknown"),
        ("ham/spam-1", 1, "ham"),
    ],
)
def test_files(tmp_path, path, count, expected):
    assert label(write(tmp_path / path, mboxrd(*[ONE, TWO][:count]))) == expected


def test_the_users_names_win(tmp_path):
    root = maildir(tmp_path / "Maildir", {})
    expected = {".Caught": "spam", ".Caught.old": "spam", ".Bulk": "ham", ".Lists.Noise": "skip"}
    expected |= {".Noise": "ham", ".Trash.Caught": "spam"}
    for name in expected:
        maildir(root / name)
    names = FolderNames(spam=["CAUGHT"], ham=["bulk"], skip=["Lists/Noise"])
    assert labels(root, names=names) == expected
