"""Installs the Dovecot recipe in a scratch folder, as its first lines tell an administrator to."""

from pathlib import Path

from tests.recipes import unprivileged
from tests.recipes.scratch import call, split
from tests.support import program


def version():
    return call([program("dovecot"), "--version"]).stdout.decode()[:3]


def save_scripts(scratch, scripts, *options):
    """Save the recipe's scripts, and return its settings."""
    scripts.mkdir()
    options = ("--dovecot-version", version(), "--script-dir", scripts, *options)
    parts = split(scratch.setup("dovecot", *options))
    settings = parts.pop("/etc/dovecot/conf.d/95-spamfilter.conf")
    for path, text in parts.items():
        Path(path).write_text(text, encoding="utf-8")
    for script in scripts.glob("spamfilter-*"):
        script.chmod(0o755)
    unprivileged.hand_over(scripts)
    return settings
