"""Keys in mutt that correct the model and move the mail to match."""

import re
import shlex

from spamfilter.recipes.installation import Installation
from spamfilter.recipes.syntax import forbid, require_short

# Pipe each message raw and by itself, ask nothing, and create Junk as a Maildir.
_SETTINGS = {
    "pipe_decode": "no",
    "pipe_split": "yes",
    "wait_key": "no",
    "confirmappend": "no",
    "confirmcreate": "no",
    "mbox_type": "Maildir",
}
_MAX_PROMPT = 1000


def recipe(installation: Installation) -> str:
    change = " \\\n".join(f"my_{name}=${name} {name}={value}" for name, value in _SETTINGS.items())
    restore = " \\\n".join(f"{name}=$my_{name}" for name in _SETTINGS)
    spam = _keystrokes(installation.command("train", "--spam"), installation.junk)
    ham = _keystrokes(installation.command("train", "--ham"), installation.maildir)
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
