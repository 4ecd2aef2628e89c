import errno
import os
import subprocess
import sys

import pytest

from spamfilter.errors import InputError
from spamfilter.mailboxes import scan
from tests.mailboxes.builders import (
    ONE,
    THREE,
    TWO,
    by_label,
    label,
    labels,
    maildir,
    mboxrd,
    messages,
    write,
)
from tests.support import ROOT


def test_a_corpus_of_files(tmp_path):
    write(tmp_path / "README.md", b"Note: made-up mail\n")
    write(tmp_path / "Summary.txt", b"Three messages\n")
    write(tmp_path / "index", b"ham ham/1.eml\n")
    write(tmp_path / ".git/1.eml")
    write(tmp_path / "ham/1.eml")
    write(tmp_path / "ham/photo.png", b"\x89PNG\0\0")
    write(tmp_path / "spam/10.txt", b"text without headers\n")
    write(tmp_path / "spam/9", TWO)
    write(tmp_path / "spam/empty", b"")
    os.mkfifo(tmp_path / "spam/pipe")
    assert by_label(tmp_path) == {"ham": [ONE], "spam": [TWO, b"text without headers\n"]}
    assert messages(tmp_path / "README.md") == [b"Note: made-up mail\n"]


def test_the_spamassassin_layout(tmp_path):
    expected = {"easy_ham": "ham", "easy_ham_2": "ham", "hard_ham": "ham", "spam_2": "spam"}
    for name in expected:
        write(tmp_path / name / "00001.7c53", mboxrd(ONE))
        write(tmp_path / name / "cmds", b"mv 1 00001.7c53\n")
    assert labels(tmp_path) == expected
    assert messages(tmp_path) == [ONE] * 4


def test_mh(tmp_path):
    for name, content in {"10": TWO, "2": ONE, ",3": ONE, "#4": ONE, ".mh_sequences": ONE}.items():
        write(tmp_path / "inbox" / name, content)
    write(tmp_path / "context", b"Current-Folder: inbox\n")
    write(tmp_path / "friends/1", THREE)
    write(tmp_path / "spam/1")
    assert labels(tmp_path) == {"friends": "ham", "inbox": "ham", "spam": "spam"}
    assert messages(tmp_path / "inbox") == [ONE, TWO]
    assert label(tmp_path / "friends/1") == "ham"


def test_a_thunderbird_profile(tmp_path):
    expected = {
        "ImapMail/imap.example.org/INBOX": "ham",
        "ImapMail/imap.example.org/[Gmail].sbd/Spam": "spam",
        "Mail/Local Folders/Archives.sbd/2025": "ham",
        "Mail/Local Folders/Junk": "spam",
        "Mail/Local Folders/Junk.sbd/Old": "spam",
        "Mail/Local Folders/Trash.sbd/Work": "skip",
        "Mail/Local Folders/Unsent Messages": "skip",
    }
    for name in expected:
        write(tmp_path / name, mboxrd(ONE))
        write(tmp_path / f"{name}.msf", b"// <!-- <mdb:mork:z v='1.4'/> -->\n")
    write(tmp_path / "prefs.js", b"// Mozilla User Preferences\n")
    write(tmp_path / "cache2/entries/1")
    write(tmp_path / "Mail/Local Folders/nstmp", mboxrd(ONE, TWO))
    write(tmp_path / "Mail/Local Folders/msgFilterRules.dat", b'version="9"\n')
    assert labels(tmp_path) == expected
    assert {name: label(tmp_path / name) for name in expected} == expected


def test_repeats_and_loops_count_once(tmp_path):
    root = maildir(tmp_path / "Maildir")
    junk = maildir(root / ".Junk", {"new/1": TWO})
    (root / ".Alias").symlink_to(".Junk")
    (junk / "loop").symlink_to("..")
    assert by_label(root, junk, junk / "new", junk / "new/1") == {"ham": [ONE], "spam": [TWO]}


def test_a_file_linked_into_two_folders_is_in_both(tmp_path):
    everything, junk = maildir(tmp_path / "All Mail"), maildir(tmp_path / "Spam", {"new/2": TWO})
    os.link(junk / "new/2", everything / "new/2")
    assert by_label(tmp_path) == {"ham": [ONE, TWO], "spam": [TWO]}


def test_a_missing_path_is_an_error(tmp_path):
    with pytest.raises(InputError, match="nowhere: No such file"):
        scan([str(tmp_path / "nowhere")])


def test_an_unreadable_folder_does_not_stop_the_scan(tmp_path, monkeypatch):
    def refusing(path, scandir=os.scandir):
        if path.endswith("/ham"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    write(tmp_path / "ham/1")
    write(tmp_path / "spam/1")
    with monkeypatch.context() as patch:  # file modes would not stop root
        patch.setattr(os, "scandir", refusing)
        [_, folder], problems, _ = scan([str(tmp_path)])
    assert folder.label == "spam"
    assert problems == [f"cannot read {tmp_path}/ham: Permission denied"]


def test_a_name_that_is_not_utf8(tmp_path):
    write(tmp_path / os.fsdecode(b"spam/caf\xe9/\xff.eml"))
    assert by_label(tmp_path) == {"spam": [ONE]}


def test_one_piped_message_loads_no_slow_module():
    script = (
        "import sys; before = set(sys.modules); from spamfilter.mailboxes import read, scan;"
        "read(scan([]).folders[0].sources[0]); print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], input=ONE, cwd=ROOT)
    slow = {"gzip", "bz2", "lzma", "tempfile", "pathlib", "dataclasses", "email", "mailbox"}
    assert slow.isdisjoint(loaded.decode().split())
