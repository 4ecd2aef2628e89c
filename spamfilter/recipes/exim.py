"""Ask the daemon during SMTP through Exim's `spam` condition, and route spam to Junk."""

import os
import re
from pathlib import Path

from spamfilter.recipes import systemd
from spamfilter.recipes.installation import Installation
from spamfilter.recipes.syntax import parts, require_plain

# Exim's user cannot reach the daemon's usual socket, which is in the model's private folder.
_SOCKET = "/run/spamfilter/spamd.sock"
_EXIM_GROUP = "Debian-exim"

_ACL = """\
warn  remove_header = X-Spamfilter : X-Spam-Score

# If the daemon does not answer, Exim skips a `warn` statement and goes on.
warn  spam = nobody:true
      add_header = X-Spam-Score: $spam_score
      condition = ${if >={$spam_score_int}{50}}
      set acl_m_spamfilter = spam
"""
_ROUTER = """\
spamfilter_junk:
  driver = accept
  domains = +local_domains
  check_local_user
  local_parts = ! root
  condition = ${if eq{$acl_m_spamfilter}{spam}}
  transport = spamfilter_junk
"""


def recipe(installation: Installation, socket: str | None = None) -> str:
    socket = socket or _SOCKET
    require_plain(socket, "Exim's spamd_address")
    transport = f"""\
spamfilter_junk:
  driver = appendfile
  directory = {_junk_folder(installation)}
  current_directory = /
  maildir_format
  delivery_date_add
  envelope_to_add
  return_path_add
"""
    return "# This needs an Exim with content scanning, such as exim4-daemon-heavy.\n\n" + parts(
        {
            "/etc/systemd/system/spamfilter.service": _service(installation, socket),
            "Exim's main section": f"spamd_address = {socket}\n",
            "Exim's DATA ACL, before its first accept": _ACL,
            "Exim's routers, before the one for local users": _ROUTER,
            "Exim's transports": transport,
        }
    )


def _service(installation: Installation, socket: str) -> str:
    access = ("--socket", socket, "--socket-mode", "0660", "--socket-group", _EXIM_GROUP)
    settings = f"User={os.getuid()}\nSupplementaryGroups={_EXIM_GROUP}\n"
    if socket == _SOCKET:
        settings += "RuntimeDirectory=spamfilter\n"
    return f"""\
# {_EXIM_GROUP} is Exim's group on Debian. Afterwards run: systemctl enable --now spamfilter
{systemd.unit(installation.command("serve", *access), "multi-user.target", settings)}"""


def _junk_folder(installation: Installation) -> str:
    """Exim delivers for everyone, so a Maildir in this user's home means one in each user's."""
    junk = Path(installation.junk)
    if junk.is_relative_to(Path.home()):
        return "$home/" + _escaped(str(junk.relative_to(Path.home())))
    return _escaped(str(junk))


def _escaped(text: str) -> str:
    return re.sub(r"[\\$]", r"\\\g<0>", text)
