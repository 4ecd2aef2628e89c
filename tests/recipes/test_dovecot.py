"""The Dovecot recipe, run by its delivery agent and by its IMAP server over a pipe."""

import imaplib
import os
import shlex
from pathlib import Path

import pytest

from tests.recipes import unprivileged
from tests.recipes.scratch import (
    FAULTS,
    FORGED,
    HAM,
    SHELL_LIKE,
    SPAM,
    Scratch,
    call,
    plus,
    split,
    verdicts,
)
from tests.support import program, unavailable


class Dovecot:
    def __init__(self, scratch, folder):
        self.scratch = scratch
        version = call([program("dovecot"), "--version"]).stdout.decode()[:3]
        self.config = folder / "dovecot.conf"
        self.runner = [*unprivileged.prefix(), "env", "-i", "USER=tester", f"HOME={folder}"]
        scripts = folder / "scripts"
        scripts.mkdir()
        (folder / "Maildir").symlink_to(scratch.maildir)
        parts = split(
            scratch.setup("dovecot", "--dovecot-version", version, "--script-dir", scripts)
        )
        settings = parts.pop("/etc/dovecot/conf.d/95-spamfilter.conf")
        self.config.write_text(_base_settings(version, folder) + settings)
        for path, text in parts.items():
            Path(path).write_text(text, encoding="utf-8")
        for script in scripts.glob("spamfilter-*"):
            script.chmod(0o755)
        unprivileged.hand_over(folder)
        call([*self.runner, program("sievec"), "-c", self.config, scripts])
        assert len(list(scripts.glob("*.svbin"))) == 3

    def deliver(self, *messages):
        for message in messages:
            call(self._command("dovecot-lda"), message)

    def imap(self):
        return imaplib.IMAP4_stream(shlex.join(self._command("imap")))

    def _command(self, name):
        folder = call([program("doveconf"), "-c", self.config, "-h", "libexec_dir"]).stdout
        path = os.path.join(folder.decode().strip(), name)
        if not os.path.exists(path):
            unavailable(f"needs Dovecot's {name}")
        return [*self.runner, path, "-c", str(self.config)]


def _base_settings(version, folder):
    """The generous time limits are for a loaded machine."""
    by_version = {
        "2.3": """
            mail_location = maildir:~/Maildir
            plugin {
              sieve_filter_exec_timeout = 100s
              sieve_pipe_exec_timeout = 100s
            }""",
        "2.4": f"""
            dovecot_config_version = 2.4.0
            dovecot_storage_version = 2.4.0
            import_environment {{
              USER = tester
            }}
            mail_home = {folder}
            mail_driver = maildir
            mail_path = ~/Maildir
            sieve_filter_exec_timeout = 100s
            sieve_pipe_exec_timeout = 100s""",
    }
    return f"""{by_version[version]}
        base_dir = {folder}/run
        log_path = /dev/stderr
        stats_writer_socket_path =
        ssl = no
        postmaster_address = postmaster@example.org
        namespace inbox {{
          inbox = yes
        }}
    """


@pytest.fixture(scope="module")
def command():
    with unprivileged.folder() as folder:
        yield unprivileged.command(folder)


@pytest.fixture
def dovecot(sample_model, command):
    with unprivileged.folder() as folder:
        yield Dovecot(Scratch(folder / SHELL_LIKE, sample_model, command), folder)


@pytest.fixture
def scratch(dovecot):
    return dovecot.scratch


def move(imap, source, destination):
    assert imap.select(source) == ("OK", [b"1"])
    assert imap.uid("MOVE", "1:*", destination)[0] == "OK"


def test_mail_is_sorted_intact_and_junk_is_created(dovecot, scratch):
    dovecot.deliver(SPAM, FORGED)
    assert verdicts(scratch.mail_in(".Junk")) == [("spam", SPAM)]
    assert verdicts(scratch.mail_in()) == [("ham", HAM)]


def test_unsure_mail_stays_in_the_inbox(dovecot, scratch):
    scratch.db.unlink()
    dovecot.deliver(SPAM)
    assert verdicts(scratch.mail_in()) == [("unsure", SPAM)]


def test_moves_retrain_each_way_but_deleting_does_not(dovecot, scratch):
    before = scratch.learned()
    dovecot.deliver(HAM)
    with dovecot.imap() as imap:
        move(imap, "INBOX", "Junk")
        assert scratch.learned() == plus(before, spam=1)
        imap.create("Trash")
        move(imap, "Junk", "Trash")
        assert scratch.learned() == plus(before, spam=1)
        move(imap, "Trash", "Junk")
        move(imap, "Junk", "INBOX")
        assert scratch.learned() == plus(before, ham=1)
        imap.append("Junk", None, None, SPAM)
        assert scratch.learned() == plus(before, ham=1, spam=1)
    assert verdicts(scratch.mail_in()) == [("ham", HAM)]


@pytest.mark.parametrize("fault", FAULTS)
def test_without_the_filter_mail_arrives_intact_and_can_be_moved(dovecot, scratch, fault):
    scratch.break_program(fault)
    dovecot.deliver(FORGED)
    assert scratch.mail_in() == [FORGED]
    with dovecot.imap() as imap:
        move(imap, "INBOX", "Junk")
    assert scratch.mail_in(".Junk") == [FORGED]
