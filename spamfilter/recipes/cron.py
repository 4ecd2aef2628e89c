"""Retrain and follow spam waves from a crontab."""

import shlex

from spamfilter.recipes.installation import Installation
from spamfilter.recipes.syntax import forbid, require_short

_MAX_COMMAND = 998


def recipe(installation: Installation) -> str:
    estimate = ("prior", "estimate", "--since", "24h", "--apply")
    return f"""\
# Learn from new and moved mail.
17 * * * * {_quiet(installation.command("train", installation.maildir))}
# Follow spam waves.
47 * * * * {_quiet(installation.command(*estimate, installation.maildir))}
"""


def _quiet(words: list[str]) -> str:
    """Standard error is left alone, so that cron mails it."""
    for word in words:
        # Crons disagree on whether two backslashes mean one.
        forbid("\\", word, "a crontab")
    command = shlex.join(words).replace("%", "\\%") + " >/dev/null"
    require_short(command, _MAX_COMMAND, "cron")
    return command
