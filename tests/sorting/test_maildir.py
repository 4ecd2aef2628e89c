"""File names, layouts, and the real mbsync."""

import json
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.mailboxes import FolderNames
from spamfilter.sorting.maildir_account import accounts_at, new_name
from spamfilter.sorting.sorter import is_unread
from tests.sorting.dovecot import PASSWORD
from tests.sorting.mailboxes import Local, fill, ham, make_maildir, spam
from tests.support import program, run


class Tree(Local):
    """Folders side by side, as mbsync and offlineimap lay them out."""

    def __init__(self, root):
        self.root, self.arguments = root, [root]

    def path(self, folder):
        return self.root / folder


@given(
    st.lists(st.sampled_from([",U=7", ",FMD5=0f3a", ",S=120", ",W=125"]), unique=True),
    st.sampled_from([":2,", ";2,", "!2,"]),
    st.sets(st.sampled_from("FPRSabc")),
)
def test_a_moved_file_keeps_its_sizes_and_flags_and_no_uid(fields, mark, flags):
    old = f"1700000000.M1P2.host{''.join(fields)}{mark}{''.join(flags)}"
    new = new_name(old, {"a": "Work", "b": "$Junk"}, {"a": "NonJunk", "d": "Work"})
    sizes = "".join(field for field in fields if field[1] in "SW")
    letters = "".join(sorted(filter(str.isupper, flags))) + "d" * ("a" in flags)
    assert re.fullmatch(rf"\d+\.\w+\.spamfilter{sizes}{mark}{letters}", new)
    assert new != new_name(old, {}, {})


def test_a_file_keeps_its_time_and_its_place_in_new_or_cur(local):
    local.sort()
    for name in ("new/1.a.host", "cur/2.b.host,U=9:2,"):
        (local.root / name).write_bytes(spam(name[:3]))
    times = {mark: local.find("INBOX", mark).stat().st_mtime_ns for mark in ("cur", "new")}
    assert local.sort() == ["cur", "new"]
    for mark, time in times.items():
        moved = local.find("Junk", mark)
        assert (moved.parent.name, moved.stat().st_mtime_ns) == (mark, time)


def test_a_file_renamed_since_the_scan_is_judged_by_its_new_name(local):
    marks = ("gone", "listed", "read")
    for mark in marks:
        local.deliver(spam(mark))
    (account,) = accounts_at(str(local.root), FolderNames(), "", "")
    inbox = next(one for one in account.scan(lambda key: ()).folders if one.role == "inbox")
    gone, listed, read = (local.find("INBOX", mark) for mark in marks)
    gone.unlink()
    listed.rename(local.root / "cur" / f"{listed.name}:2,")
    read.rename(local.root / "cur" / f"{read.name}:2,S")
    assert len(account.move(inbox.sources, account.junk, is_unread)) == 1
    assert (local.marks("INBOX"), local.marks("Junk")) == (["read"], ["listed"])


@pytest.mark.parametrize("named", ["Mail", "Mail/a", "Mail/a/INBOX"])
def test_each_account_of_a_tree_uses_its_own_spam_folder(tmp_path, named):
    trees = {"Spam": Tree(tmp_path / "Mail/a"), "[Gmail]/Spam": Tree(tmp_path / "Mail/b")}
    for junk, tree in trees.items():
        fill(tree.path("INBOX"), "ham")
        fill(tree.path(junk), "spam")
    run("sort", tmp_path / named)
    for number, tree in enumerate(trees.values()):
        tree.deliver(spam(f"n{number}"))
    run("sort", tmp_path / named)
    junked = [tree.marks(junk) for junk, tree in trees.items()]
    assert junked == [["n0"], ["n1"] if named == "Mail" else []]


def test_what_is_no_maildir_is_refused(tmp_path):
    (tmp_path / "inbox.mbox").write_bytes(b"From a Thu Jan  1 00:00:00 2026\n" + spam("new"))
    assert b"name a Maildir" in run("sort", tmp_path / "inbox.mbox", status=66).stderr


def test_a_spam_folder_that_cannot_be_written_costs_no_mail(local):
    local.sort()
    local.deliver(spam("new"))
    part = local.root / ".Junk/new"
    part.rmdir()
    part.symlink_to("on a disk that is not mounted")  # Unlike a mode, this stops root too.
    assert b"cannot move" in local.run("sort", status=74).stderr
    part.unlink()
    assert local.sort() == ["new"]


def synced_tree(hosted, tmp_path):
    tree = Tree(tmp_path / "Mail")
    tree.root.mkdir()
    lines = [
        *("IMAPStore far", "Host 127.0.0.1", f"Port {hosted.server.port}", "SSLType IMAPS"),
        *(f"User {hosted.user}", f'Pass "{PASSWORD}"', "AuthMechs LOGIN"),
        f"CertificateFile {hosted.server.certificate}\n",
        *("MaildirStore near", f"Path {tree.root}/", f"Inbox {tree.root}/INBOX"),
        "SubFolders Verbatim\n",
        *("Channel all", "Far :far:", "Near :near:", "Patterns INBOX Junk", "Create Near"),
        *("Expunge Both", "SyncState *"),
    ]
    (tmp_path / "mbsyncrc").write_text("\n".join(lines) + "\n")
    command = [program("mbsync"), "-q", "-c", tmp_path / "mbsyncrc", "-a"]
    tree.sync = lambda: subprocess.run(command, check=True)
    tree.sync()
    return tree


@pytest.mark.parametrize("sorts_after_sync", [0, 1])
def test_sort_sync_rescue_on_the_server_sync_and_sort(remote, tmp_path, sorts_after_sync):
    hosted = remote()
    tree = synced_tree(hosted, tmp_path)
    assert tree.sort() == []
    for raw in (spam("junk"), spam("wanted"), ham("honest")):
        hosted.deliver(raw)
    tree.sync()
    assert tree.sort() == ["junk", "wanted"]
    tree.sync()
    assert (hosted.marks("INBOX"), hosted.marks("Junk")) == (["honest"], ["junk", "wanted"])
    for _ in range(sorts_after_sync):
        assert tree.sort() == []
    earlier = json.loads(run("classify", "--json", stdin=spam("wanted")).stdout)["log_odds"]
    hosted.move("wanted", "Junk", "INBOX")
    tree.sync()
    assert tree.sort() == []
    tree.sync()
    for side in (hosted, tree):
        assert (side.marks("INBOX"), side.marks("Junk")) == (["honest", "wanted"], ["junk"])
        assert len(side.messages("INBOX")) + len(side.messages("Junk")) == 123
    assert json.loads(run("classify", "--json", stdin=spam("wanted")).stdout)["log_odds"] < earlier
    assert tree.sort("--undo") == ["junk"]
    tree.sync()
    assert (hosted.marks("INBOX"), hosted.marks("Junk")) == (["honest", "junk", "wanted"], [])


def test_mail_is_never_moved_where_mbsync_would_delete_it(remote, tmp_path):
    tree = synced_tree(remote(), tmp_path)
    make_maildir(tree.path("Quarantine"))
    refusal = tree.run("sort", "--junk-folder", "Quarantine", status=66).stderr
    assert b"would be deleted from the server" in refusal
