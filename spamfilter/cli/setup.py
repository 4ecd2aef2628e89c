import os
from importlib import import_module

import click

from spamfilter.cli import options
from spamfilter.errors import UsageError

# Each has the module of that name in `spamfilter.recipes`.
PROGRAMS = ("procmail", "maildrop", "dovecot", "postfix", "exim", "mutt", "cron", "systemd")
_DOVECOT_SCRIPTS = "/etc/dovecot/spamfilter"


def _absolute(path: str) -> str:
    if not path:
        raise ValueError("the path is empty")
    return os.path.abspath(os.path.expanduser(path))


@click.command(short_help="Print a recipe for a mail program.")
@click.argument("program", type=click.Choice(PROGRAMS), metavar="PROGRAM")
@click.option(
    "--maildir",
    type=_absolute,
    default="~/Maildir",
    show_default=True,
    metavar="DIR",
    help="The inbox. Spam goes to .Junk inside it.",
)
@click.option(
    "--dovecot-version",
    type=click.Choice(["2.3", "2.4"]),
    help="dovecot: which syntax to write.  [default: 2.3]",
)
@click.option(
    "--script-dir",
    type=_absolute,
    metavar="DIR",
    help=f"dovecot: where its scripts go.  [default: {_DOVECOT_SCRIPTS}]",
)
@click.option(
    "--socket", type=_absolute, metavar="PATH", help="exim, systemd: the daemon's socket."
)
@options.location_options
def command(
    program: str,
    maildir: str,
    dovecot_version: str | None,
    script_dir: str | None,
    socket: str | None,
) -> None:
    """Print a recipe for PROGRAM, with this installation's paths. Edits no file.

    Spam goes to Junk and unsure mail to the inbox. If the filter fails, mail is still delivered.

    \b
      procmail  Filter and sort; for ~/.procmailrc
      maildrop  Filter and sort; for ~/.mailfilter
      dovecot   Filter and sort, and learn from moves into and out of Junk
      postfix   Deliver local mail through procmail
      exim      Ask the daemon during SMTP, and sort
      mutt      Keys for corrections; for ~/.muttrc
      cron      Retrain and follow spam waves; for `crontab -e`
      systemd   Run the daemon

    \b
    Examples:
      spamfilter setup procmail >> ~/.procmailrc
      spamfilter setup mutt --maildir ~/Mail >> ~/.muttrc
      spamfilter setup dovecot --dovecot-version 2.4
    """
    from spamfilter.recipes.installation import Installation, running_program
    from spamfilter.recipes.syntax import require_text

    if (dovecot_version or script_dir) and program != "dovecot":
        raise UsageError("--dovecot-version and --script-dir are for `setup dovecot`")
    if socket and program not in ("exim", "systemd"):
        raise UsageError("--socket is for `setup exim` and `setup systemd`")
    settings = options.load_settings()
    installation = Installation(running_program(), settings.db, settings.file, maildir)
    for path in filter(None, (*installation.command(), maildir, script_dir, socket)):
        require_text(path)
    choices = {"socket": socket} if socket else {}
    if program == "dovecot":
        choices = {"version": dovecot_version or "2.3", "scripts": script_dir or _DOVECOT_SCRIPTS}
    recipe = import_module(f"spamfilter.recipes.{program}").recipe
    click.echo(recipe(installation, **choices), nl=False)
