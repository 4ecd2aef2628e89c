"""Recipes that filter and file mail in the delivery agents procmail and maildrop."""

import os
import pwd
import re
import shlex
from dataclasses import replace
from pathlib import Path
from string import Template
from typing import NamedTuple

from spamfilter import mailboxes
from spamfilter.mailboxes.maildir import OWN_FOLDERS, is_maildir
from spamfilter.recipes.installation import Installation
from spamfilter.recipes.syntax import require_short, require_text

_SPAM_PATTERN = "^X-Spamfilter: spam;"
_SHELLMETAS = set("&|<>~;?*[")
_LINEBUF = 2048
_SPOOL = "/var/mail"
_ASSIGNMENT = re.compile(r"""^[ \t]*(\w+)[ \t]*=[ \t]*("[^"\n]*"|'[^'\n]*'|\S*)""", re.MULTILINE)


class _Folders(NamedTuple):
    """Where mail goes. As in both agents, a Maildir's path ends in a slash and an mbox's not."""

    inbox: str | None  # None if the user has an inbox that the recipe must leave alone.
    junk: str


def procmail(installation: Installation) -> str:
    folders = _folders(installation, "~/.procmailrc")
    command = shlex.join(installation.command("filter"))
    junk = shlex.quote(folders.junk)
    # procmail creates a missing Maildir, but not the directory that holds it.
    make_parent = ""
    if not os.path.isdir(parent := os.path.dirname(folders.junk.rstrip("/"))):
        make_parent = f"* ? mkdir -p {shlex.quote(parent)}\n"
    require_short(max(command, junk, make_parent, key=len), _LINEBUF - 2, "procmail")

    blocks = []
    # These characters make procmail hand a command to the login shell, which may be any shell.
    if _SHELLMETAS & set(command + parent):
        blocks.append("SHELL=/bin/sh\n")
    if folders.inbox:
        blocks.append(f"""\
# Use this inbox unless another has been set.
:0
* $ DEFAULT ?? ^^/var/(spool/)?mail/$\\LOGNAME^^
{{
DEFAULT={shlex.quote(folders.inbox)}
}}
""")
    # `w` keeps the original if the filter fails, and `a` trusts the header only if it did not.
    # `r` keeps procmail from adding an empty line.
    if not installation.milter:
        blocks.append(f":0fwr\n| {command}\n")
    flags = ("" if installation.milter else "a") + ("" if folders.junk.endswith("/") else ":")
    blocks.append(f":0{flags}\n* {_SPAM_PATTERN}\n{make_parent}{junk}\n")
    # The file that this is appended to may not end in a line break.
    return "\n" + "\n".join(blocks)


def maildrop(installation: Installation) -> str:
    folders = _folders(installation, "~/.mailfilter")
    inbox = run_filter = ""
    if folders.inbox:
        inbox = f"""
# Use this inbox unless another has been set.
if ("$DEFAULT" eq "{_SPOOL}/$LOGNAME")
{{
  DEFAULT={_quoted(folders.inbox)}
{_make_maildir(folders.inbox, "  ")}}}
"""
    if not installation.milter:
        run_filter = f"  xfilter {_quoted(shlex.join(installation.command('filter')))}\n"
    return f"""
SHELL=/bin/sh
{inbox}
# If anything in this block fails, the mail goes on to the inbox.
exception {{
{run_filter}  if (/{_SPAM_PATTERN}/:h)
  {{
{_make_maildir(folders.junk, "    ")}    to {_quoted(folders.junk)}
  }}
}}
"""


def _make_maildir(folder: str, indent: str) -> str:
    """Write the line that creates a missing Maildir, which maildrop does not do by itself."""
    if not folder.endswith("/") or is_maildir(folder):
        return ""
    command = ["mkdir", "-p", *(folder + name for name in OWN_FOLDERS)]
    return f"{indent}system {_quoted(shlex.join(command))}\n"


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _folders(installation: Installation, rules_file: str) -> _Folders:
    """Choose the folders, going by the rules that the user already has."""
    try:
        rules = Path(rules_file).expanduser().read_text("utf-8", errors="surrogateescape")
    except OSError:
        rules = ""
    variables = _variables(rules)
    folder_of_mboxes = variables.get("MAILDIR", variables["HOME"])
    own_inbox = os.path.join(folder_of_mboxes, variables.get("DEFAULT", "/dev/null"))
    if not installation.maildir and (own_inbox.endswith("/") or is_maildir(own_inbox)):
        installation = replace(installation, maildir=os.path.abspath(own_inbox))
    account = installation.account()

    if rules.strip():
        may_set_inbox = os.path.abspath(own_inbox) == account.inbox
    else:
        may_set_inbox = is_maildir(account.inbox) or not _spool_has_mail()
    inbox = f"{account.inbox}/" if may_set_inbox else None

    junk = account.junk
    if "MAILDIR" in variables and not is_maildir(account.inbox):
        junk = _junk_mbox(folder_of_mboxes, installation) or junk
    if os.path.isfile(junk):
        require_text(junk)
        return _Folders(inbox, junk)
    return _Folders(inbox, f"{junk}/")


def _variables(rules: str) -> dict[str, str]:
    """Read the plain assignments in a rules file, which both agents write as a shell does."""
    user = pwd.getpwuid(os.getuid()).pw_name
    variables = {"HOME": os.path.expanduser("~"), "LOGNAME": user, "USER": user}
    for name, value in _ASSIGNMENT.findall(rules):
        expanded = value if value.startswith("'") else Template(value).safe_substitute(variables)
        variables[name] = expanded.strip("\"'")
    return variables


def _spool_has_mail() -> bool:
    spool = os.environ.get("MAIL") or f"{_SPOOL}/{pwd.getpwuid(os.getuid()).pw_name}"
    return os.path.isfile(spool) and os.path.getsize(spool) > 0


def _junk_mbox(folder: str, installation: Installation) -> str | None:
    """Find the spam folder of a user who keeps mail in mboxes."""
    for path in sorted(Path(folder).glob("*")):
        if installation.junk_folder:
            is_junk = path.name == installation.junk_folder
        else:
            role = mailboxes.role_of(path.name, installation.folder_names)
            is_junk = role == "junk" and path.suffix in ("", ".mbox")
        if is_junk and path.is_file():
            return str(path)
    return None
