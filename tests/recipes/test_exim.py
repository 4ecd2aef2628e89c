"""The Exim recipe, with SMTP on standard input. No port is opened and nothing can be relayed."""

import re
import shlex

import pytest

from tests.recipes import unprivileged
from tests.recipes.daemon import serving
from tests.recipes.scratch import FORGED, HAM, SHELL_LIKE, SPAM, Scratch, call, split
from tests.recipes.unprivileged import USER
from tests.support import program, unavailable

CONFIG = """\
primary_hostname = mail.example.org
domainlist local_domains = example.org
spool_directory = {folder}/spool
log_file_path = {folder}/%slog
exim_user = {user.pw_uid}
exim_group = {user.pw_gid}
keep_environment =
tls_advertise_hosts =
acl_smtp_rcpt = accept
acl_smtp_data = data
{}
begin acl
data:
{}
accept

begin routers
{}
local_user:
  driver = accept
  check_local_user
  transport = inbox

begin transports
{}
inbox:
  driver = appendfile
  directory = {folder}/inbox
  current_directory = /
  maildir_format
"""


class Exim:
    def __init__(self, folder, model):
        if b"Content_Scanning" not in call([program("exim4"), "-bV"]).stdout:
            unavailable("needs an Exim with content scanning (exim4-daemon-heavy)")
        self.scratch = Scratch(folder / "plain", model)
        self.scratch.maildir = self.scratch.maildir.rename(folder / SHELL_LIKE)
        (folder / "inbox").symlink_to(self.scratch.maildir)
        self.socket = folder / "spamd.sock"
        unit, *sections = split(self.scratch.setup("exim", "--socket", self.socket)).values()
        # Exim runs as the test's user here, and so in that user's group.
        start = shlex.split(re.search("ExecStart=(.*)", unit)[1])
        self.daemon = [*start, "--socket-group", str(USER.pw_gid)]
        self.config = folder / "exim.conf"
        text = CONFIG.format(*sections, folder=folder, user=USER)
        self.config.write_text(text, encoding="utf-8")
        self.config.chmod(0o644)
        unprivileged.hand_over(folder)

    def receive(self, message):
        envelope = f"MAIL FROM:<ana@example.org>\nRCPT TO:<{USER.pw_name}@example.org>\n"
        session = f"HELO localhost\n{envelope}DATA\n".encode() + message + b".\nQUIT\n"
        command = [*unprivileged.prefix(), program("exim4"), "-C", self.config, "-bs", "-odi"]
        done = call(command, session.replace(b"\n", b"\r\n"))
        assert b"250 OK id=" in done.stdout, done


@pytest.fixture
def exim(sample_model):
    with unprivileged.folder() as folder:
        yield Exim(folder, sample_model)


def body(message):
    return message.partition(b"\n\n")[2]


def test_the_spam_condition_sorts_mail(exim):
    with serving(exim.daemon, exim.socket):
        exim.receive(SPAM)
        exim.receive(FORGED)
    [junk], [kept] = exim.scratch.mail_in(".Junk"), exim.scratch.mail_in()
    assert (body(junk), body(kept)) == (body(SPAM), body(HAM))
    assert b"\nX-Spam-Score: " in kept
    assert b"X-Spamfilter" not in kept


def test_mail_is_accepted_into_the_inbox_while_the_daemon_is_down(exim):
    exim.receive(FORGED)
    assert list(map(body, exim.scratch.mail_in())) == [body(HAM)]
