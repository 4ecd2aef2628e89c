from contextlib import ExitStack, closing

import pytest

from tests.sorting import dovecot
from tests.sorting.mailboxes import Local, Remote

GMAIL = """
    namespace inbox {
      inbox = yes
      separator = /
      mailbox "[Gmail]/Unerwünschtes" {
        special_use = \\Junk
      }
      mailbox "[Gmail]/Alles" {
        special_use = \\All
      }
      mailbox "[Gmail]/Weg" {
        special_use = \\Trash
      }
      mailbox "[Gmail]/Sterne" {
        special_use = \\Flagged
      }
    }
"""
SERVERS = {
    "usual": "",
    "without MOVE": "imap_capability = IMAP4rev1 IDLE UIDPLUS\n",
    "bare": "imap_capability = IMAP4rev1\n",
    "gmail": GMAIL,
    "full": """
        imap_capability = IMAP4rev1 UIDPLUS
        mail_plugins = quota
        plugin {
          quota = maildir
          quota_rule = *:messages=122
        }
    """,
}


@pytest.fixture(scope="package")
def servers():
    """Gives the server of a kind, which is started when it is first asked for."""
    started = {}
    with ExitStack() as stack:

        def server(kind="usual"):
            if kind not in started:
                started[kind] = stack.enter_context(dovecot.running(SERVERS[kind]))
            return started[kind]

        yield server


@pytest.fixture
def remote(servers):
    """Makes an account, filled with old mail, on a server of the given kind."""
    with ExitStack() as stack:
        yield lambda kind="usual", **options: stack.enter_context(
            closing(Remote(servers(kind), **options))
        )


@pytest.fixture
def local(tmp_path):
    return Local(tmp_path / "Maildir")


@pytest.fixture(params=["Maildir", "IMAP"])
def box(request, remote):
    """An account of either kind, which `sort` has seen once."""
    box = request.getfixturevalue("local") if request.param == "Maildir" else remote()
    assert box.sort() == []
    return box
