"""Filter and sort in maildrop."""

import shlex

from spamfilter.recipes.installation import Installation
from spamfilter.recipes.syntax import SPAM_PATTERN


def recipe(installation: Installation) -> str:
    return f"""\
SHELL=/bin/sh
DEFAULT={_quoted(installation.maildir + "/")}

# If anything in this block fails, the mail goes on to the inbox.
exception {{
  xfilter {_quoted(shlex.join(installation.command("filter")))}
  if (/{SPAM_PATTERN}/:h)
  {{
    JUNK={_quoted(installation.junk)}
    system 'mkdir -p "$JUNK/cur" "$JUNK/new" "$JUNK/tmp"'
    to "$JUNK/"
  }}
}}
"""


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
