"""Filter and sort in procmail."""

import shlex

from spamfilter.recipes.installation import Installation
from spamfilter.recipes.syntax import SPAM_PATTERN, require_short

_SHELLMETAS = set("&|<>~;?*[")
_LINEBUF = 2048


def recipe(installation: Installation) -> str:
    command = shlex.join(installation.command("filter"))
    junk = shlex.quote(installation.junk + "/")
    require_short(max(command, junk, key=len), _LINEBUF - 2, "procmail")
    # These characters make procmail hand the command to the login shell, which may be any shell.
    shell = "SHELL=/bin/sh\n" if _SHELLMETAS & set(command) else ""
    # `w` keeps the original if the filter fails, and `a` trusts the header only if it did not.
    # `r` keeps procmail from adding an empty line.
    return f"""\
{shell}DEFAULT={shlex.quote(installation.maildir + "/")}

:0fwr
| {command}

:0a
* {SPAM_PATTERN}
{junk}
"""
