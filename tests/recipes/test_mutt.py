"""The mutt recipe, with its keys pressed in a real mutt."""

import os
import subprocess
from contextlib import suppress

from tests.recipes.scratch import AWKWARD, HAM, call, mail_in, make_maildir, plus
from tests.support import program, run

OWN_SETTINGS = "set pipe_decode=yes wait_key=yes delete=yes move=no\n"


def press(keys, muttrc, folder):
    """Open the folder on a terminal, press the keys, and quit."""
    screen, terminal = os.openpty()
    command = [program("mutt"), "-n", "-F", muttrc, "-f", folder, "-e", f"push '{keys}<quit>'"]
    environment = os.environ | {"TERM": "vt100", "LC_ALL": "C.UTF-8"}
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    shown = b""
    # A prompt that the recipe failed to avoid would wait for ever.
    with subprocess.Popen(
        ["timeout", "120", *command], env=environment, start_new_session=True, **streams
    ) as mutt:
        os.close(terminal)
        with suppress(OSError):  # How Linux reports that the terminal has closed.
            while output := os.read(screen, 4096):
                shown += output
    os.close(screen)
    assert mutt.returncode == 0, shown


def test_keys_teach_and_move_so_that_retraining_agrees(install, tmp_path):
    scratch = install(AWKWARD + " a;b&c|d>*[~ \\n")
    muttrc = tmp_path / "muttrc"
    muttrc.write_text(f"set folder={tmp_path}\n{OWN_SETTINGS}{scratch.setup('mutt')}", "utf-8")
    assert not call([program("mutt"), "-n", "-F", muttrc, "-Q", "folder"]).stderr
    (tmp_path / "report").write_text(
        f"setenv VALUE $pipe_decode\nset my_output=`printenv VALUE | tee {tmp_path}/pipe_decode`\n"
    )
    (scratch.maildir / "new" / "1").write_bytes(HAM)
    before = scratch.learned()

    press(f"S<enter-command>source {tmp_path}/report<enter>", muttrc, scratch.maildir)
    assert (tmp_path / "pipe_decode").read_text() == "yes\n"
    assert (len(scratch.mail_in()), len(scratch.mail_in(".Junk"))) == (0, 1)
    assert scratch.learned() == plus(before, spam=1)

    press("<display-message>H", muttrc, scratch.maildir / ".Junk")
    assert (len(scratch.mail_in()), len(scratch.mail_in(".Junk"))) == (1, 0)
    assert scratch.learned() == plus(before, ham=1)
    assert b"0 learned, 0 relabelled" in run("train", scratch.maildir, "--db", scratch.db).stdout


def test_in_mbsyncs_layout_spam_is_saved_beside_the_inbox(install, tmp_path):
    scratch, account = install(), tmp_path / "account"
    for name in ("Inbox", "Spam"):
        make_maildir(account / name)
        (account / name / ".mbsyncstate").touch()
    scratch.maildir = account / "Inbox"
    (tmp_path / "muttrc").write_text(
        f"set folder={account}\n" + OWN_SETTINGS + scratch.setup("mutt")
    )
    (account / "Inbox/new/1,U=7").write_bytes(HAM)
    press("S", tmp_path / "muttrc", account / "Inbox")
    assert (len(mail_in(account / "Inbox")), len(mail_in(account / "Spam"))) == (0, 1)
    assert not [*account.glob("Inbox/.Junk"), *account.glob("Spam/*/*,U=*")]
