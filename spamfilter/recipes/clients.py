"""Recipes for the programs that people read and sync mail with: mutt, mbsync and notmuch."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from spamfilter.mailboxes.maildir import is_maildir
from spamfilter.recipes.installation import Account, Installation
from spamfilter.recipes.syntax import forbid, require_short, require_text

# Pipe each message raw and by itself, ask nothing, and create Junk as a Maildir.
_MUTT_SETTINGS = {
    "pipe_decode": "no",
    "pipe_split": "yes",
    "wait_key": "no",
    "confirmappend": "no",
    "confirmcreate": "no",
    "mbox_type": "Maildir",
}
_MAX_PROMPT = 1000

_MBSYNC_PATH = re.compile(r'^[ \t]*(?:path|inbox)[ \t]+(?:"(.+)"|(\S+))', re.I | re.M)

_NOTMUCH_FUNCTIONS = r"""
# The paths of the files whose messages match a query.
files() {
  notmuch search --exclude=false --output=files -- "$1"
}

# A search term for the folder at a path.
folder() {
  path=$(cd "$1" && pwd -P)/
  path=${path#"$root"/}
  printf 'folder:"%s"' "$(printf %s "${path%/}" | sed 's/"/""/g')"
}

# move QUERY FROM TO. The new name drops mbsync's UID and the keywords of the old folder.
move() {
  files "$1" | while IFS= read -r file; do
    [ "${file%/*/*}" -ef "$2" ] || continue
    name=$(date +%s).R$(od -An -N8 -tx8 /dev/urandom | tr -d ' ').spamfilter
    case $file in
      *:2,*) name=cur/$name:2,$(printf %s "${file##*:2,}" | tr -cd A-Z) ;;
      *) name=new/$name ;;
    esac
    mv "$file" "$3/$name"
  done
}

# Two tags are this script's own: spamfilter-spam marks what the model knows as spam, and
# spamfilter-junk what it has seen in a spam folder. Where your tag differs, you have changed it.
marked='tag:spam and not tag:spamfilter-spam'
rescued='tag:spamfilter-spam and not tag:spam'

# learn --spam|--ham QUERY
learn() {
  files "$2" | tr '\n' '\0' | xargs -0 -r TRAIN "$1" >/dev/null
}

# follow_tags INBOX JUNK
follow_tags() {
  move "$marked" "$1" "$2"
  move "$rescued" "$2" "$1"
}

# follow_folders INBOX JUNK. A Message-ID that is in both folders does not count as spam.
follow_folders() {
  junk="($(folder "$2") and not $(folder "$1"))"
  notmuch tag +spam +spamfilter-spam +spamfilter-junk -inbox -- "$junk and not tag:spamfilter-junk"
  in_junk="$in_junk${in_junk:+ or }$junk"
  in_inbox="$in_inbox${in_inbox:+ or }$(folder "$1")"
}
"""


def mutt(installation: Installation) -> str:
    account = installation.account()
    change = " \\\n".join(
        f"my_{name}=${name} {name}={value}" for name, value in _MUTT_SETTINGS.items()
    )
    restore = " \\\n".join(f"{name}=$my_{name}" for name in _MUTT_SETTINGS)
    spam = _keystrokes(installation.command("train", "--spam"), account.junk)
    ham = _keystrokes(installation.command("train", "--ham"), account.inbox)
    return f"""\
# The keys change these settings while they run, and then put them back.
set my_spamfilter_begin='<enter-command>set \\
{change}<enter>'
set my_spamfilter_end='<enter-command>set \\
{restore}<enter>'

macro index,pager S "{spam}" "learn as spam and move to Junk"
macro index,pager H "{ham}" "learn as ham and move to the inbox"
"""


def _keystrokes(words: list[str], folder: str) -> str:
    for word in (*words, folder):
        # A macro reads <...> as the name of a key, and has no escape for that.
        forbid("<", word, "a mutt macro")
    command = shlex.join(words) + " >/dev/null"
    require_short(max(command, folder, key=len), _MAX_PROMPT, "mutt")
    # At a folder prompt, a bare space means completion.
    typed_folder = _escaped(folder).replace(" ", "<quote-char> ")
    return (
        f"$my_spamfilter_begin\\\n<pipe-message>{_escaped(command)}<enter>\\\n"
        f"<save-message><kill-line>{typed_folder}<enter>$my_spamfilter_end"
    )


def _escaped(text: str) -> str:
    return re.sub(r'[\\"$`^]', r"\\\g<0>", text)


def mbsync(installation: Installation) -> str:
    commands = []
    for mailbox in [installation.maildir] if installation.maildir else _synced_mailboxes():
        one = replace(installation, maildir=mailbox)
        one.accounts()  # Report a spam folder that is not synced now, not on every run.
        commands.append(f"{shlex.join(one.sort_command('--quiet', one.mailbox))} || status=$?\n")
    program = shlex.quote(shutil.which("mbsync") or "mbsync")
    return f"""\
#!/bin/sh
# Save as ~/.local/bin/sync-mail, make it executable, and run it in place of mbsync. It takes the
# same arguments. The channel must include the spam folder, and needs `Expunge Both`.
[ $# -gt 0 ] || set -- --all
status=0

{program} "$@" || status=$?
{"".join(commands)}\
# Send the moves to the server.
{program} "$@" || status=$?
exit $status
"""


def _synced_mailboxes() -> list[str | None]:
    """Find the local folders in mbsync's settings. None stands for the default Maildir."""
    config_home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    files = [Path(name).expanduser() for name in (f"{config_home}/isyncrc", "~/.mbsyncrc")]
    text = next(
        (file.read_text("utf-8", "surrogateescape") for file in files if file.is_file()), ""
    )
    paths: list[str] = []
    # An empty line ends a section. IMAP stores have a Path too, which is on the server.
    for section in re.split(r"\n\s*\n", text):
        if re.search(r"(?im)^[ \t]*MaildirStore\b", section):
            found = (quoted or bare for quoted, bare in _MBSYNC_PATH.findall(section))
            paths += (os.path.abspath(os.path.expanduser(path)) for path in found)
    require_text(*paths)
    inside = {path for path in paths for other in paths if path.startswith(f"{other}/")}
    return [path for path in dict.fromkeys(paths) if path not in inside] or [None]


def notmuch(installation: Installation) -> str:
    installation = replace(installation, maildir=installation.maildir or _notmuch_root())
    accounts = installation.accounts()

    def each_account(function: str) -> str:
        return "\n".join(shlex.join([function, one.inbox, one.junk]) for one in accounts)

    functions = _NOTMUCH_FUNCTIONS.replace("TRAIN", shlex.join(installation.command("train")))
    return f"""\
#!/bin/sh
# Save as post-new in notmuch's hook folder (notmuch config get database.hook_dir), and make it
# executable. Add or remove the tag `spam` to correct the filter at the next `notmuch new`.
set -e
root=$(cd "$(notmuch config get database.mail_root)" && pwd -P)
{functions}
{"".join(map(_make_junk, accounts))}\
status=0
learn --spam "$marked" || status=$?
learn --ham "$rescued" || status=$?
{each_account("follow_tags")}
notmuch tag +spamfilter-spam -inbox -- "$marked"
notmuch tag -spamfilter-spam -spamfilter-junk +inbox -- "$rescued"

{shlex.join(installation.sort_command("--quiet", installation.mailbox))} || status=$?
notmuch new --no-hooks --quiet

in_junk= in_inbox=
{each_account("follow_folders")}
left_junk="tag:spamfilter-junk and not ($in_junk)"
notmuch tag +inbox -- "$left_junk and ($in_inbox)"
notmuch tag -spam -spamfilter-spam -spamfilter-junk -- "$left_junk"
exit $status
"""


def _make_junk(account: Account) -> str:
    if is_maildir(account.junk):
        return ""
    return f"for part in cur new tmp; do mkdir -p {shlex.quote(account.junk)}/$part; done\n"


def _notmuch_root() -> str | None:
    """Ask notmuch where the mail is, if it is installed and set up."""
    if not shutil.which("notmuch"):
        return None
    command = ["notmuch", "config", "get", "database.mail_root"]
    done = subprocess.run(command, capture_output=True, check=False)
    return os.fsdecode(done.stdout).removesuffix("\n") or None
