"""Postfix has no rules for choosing a folder, so its local delivery hands over to procmail."""

import shutil

from spamfilter.recipes import procmail
from spamfilter.recipes.installation import Installation
from spamfilter.recipes.syntax import parts, require_plain


def recipe(installation: Installation) -> str:
    agent = shutil.which("procmail") or "/usr/bin/procmail"
    require_plain(agent, "Postfix's mailbox_command")
    main_cf = f"""\
# This needs procmail, and applies to every local user. Afterwards run: postfix reload
mailbox_command = {agent} -a "$EXTENSION"
"""
    return parts({"/etc/postfix/main.cf": main_cf, "~/.procmailrc": procmail.recipe(installation)})
