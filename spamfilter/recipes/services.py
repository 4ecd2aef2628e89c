"""Recipes that run spamfilter by itself: from cron, or as a systemd service."""

import os
import re
import shlex

from spamfilter.errors import UsageError
from spamfilter.recipes.installation import Installation
from spamfilter.recipes.syntax import forbid, require_short

# A mail server cannot reach the daemon's usual socket, which is in the model's private folder.
SERVER_SOCKET = "/run/spamfilter/spamd.sock"

_MAX_CRON_COMMAND = 998
_DAEMON = "spamfilter daemon (spamd protocol)"
_DAEMON_SETTINGS = "ExecReload=/bin/kill -HUP $MAINPID\nNoNewPrivileges=yes\n"


def cron(installation: Installation) -> str:
    if advice := installation.unknown_junk_advice():
        raise UsageError(f"first {advice}")
    roots = [root for account in installation.accounts() for root in account.roots]
    estimate = ("prior", "estimate", "--since", "24h", "--apply")
    return f"""\
# Learn from what you have done with your mail.
17 * * * * {_cron_job(installation.command("train", *roots))}
# Follow spam waves.
47 * * * * {_cron_job(installation.command(*estimate, *roots))}
"""


def _cron_job(words: list[str]) -> str:
    """Write a command that is silent but for its errors, which cron mails."""
    for word in words:
        # Crons disagree on whether two backslashes mean one.
        forbid("\\", word, "a crontab")
    command = shlex.join(words).replace("%", "\\%") + " >/dev/null"
    require_short(command, _MAX_CRON_COMMAND, "cron")
    return command


def systemd(installation: Installation) -> str:
    socket = ["--socket", installation.socket] if installation.socket else []
    command = installation.command("serve", *socket, *_user_db(installation))
    return _user_unit("spamfilter", _DAEMON, command, _DAEMON_SETTINGS)


def watch(installation: Installation) -> str:
    # With no mailbox named, `sort` takes every account in the settings.
    mailbox = []
    if installation.maildir or not installation.settings.accounts:
        installation.accounts()  # Report a spam folder that is not synced now, not in a log.
        mailbox = [installation.mailbox]
    command = installation.sort_command("--watch", *mailbox)
    # Trying a wrong password again and again gets an account locked.
    lasting = f"{os.EX_USAGE} {os.EX_NOPERM} {os.EX_CONFIG}"
    settings = f"RestartSec=30\nRestartPreventExitStatus={lasting}\n"
    return _user_unit("spamfilter-watch", "spamfilter, moving spam as it comes", command, settings)


def daemon_for_group(installation: Installation, group: str) -> str:
    """Write a system unit for a daemon that a mail server in `group` may ask."""
    socket = installation.socket or SERVER_SOCKET
    access = ("--socket", socket, "--socket-mode", "0660", "--socket-group", group)
    settings = f"User={os.getuid()}\nSupplementaryGroups={group}\n"
    if socket == SERVER_SOCKET:
        settings += "RuntimeDirectory=spamfilter\n"
    command = installation.command("serve", *access, *_user_db(installation))
    return f"""\
# {group} is the group's name on Debian. Afterwards run: systemctl enable --now spamfilter
{_unit(_DAEMON, command, settings + _DAEMON_SETTINGS, "multi-user.target")}"""


def _user_db(installation: Installation) -> list[str]:
    template = installation.user_db
    return ["--user-db", os.path.expanduser(template)] if template else []


def _user_unit(name: str, description: str, command: list[str], settings: str) -> str:
    return f"""\
# Save as ~/.config/systemd/user/{name}.service, then run:
#   systemctl --user enable --now {name}
#   loginctl enable-linger
{_unit(description, command, settings, "default.target")}"""


def _unit(description: str, command: list[str], settings: str, target: str) -> str:
    program, *arguments = command
    forbid("\"'\\", program, "the program of a systemd unit")
    # Variables are expanded in the arguments only.
    words = [program, *(argument.replace("$", "$$") for argument in arguments)]
    return f"""\
[Unit]
Description={description}

[Service]
ExecStart={" ".join(map(_quoted, words))}
{settings}Restart=on-failure
KillMode=mixed

[Install]
WantedBy={target}
"""


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w/.-]+", word):
        return word
    return '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%") + '"'
