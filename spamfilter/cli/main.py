"""The command group, and the one place where failures become messages and exit codes."""

import gc
import io
import os
import sys
from importlib import import_module

import click

from spamfilter import __version__
from spamfilter.cli.options import complain, location_options
from spamfilter.errors import SpamfilterError

# Each is the `command` of the module of that name.
COMMANDS = (
    *("train", "forget", "classify", "filter", "prior", "status"),
    *("explain", "tokens", "evaluate", "backup", "setup", "serve"),
)
_INTERRUPTED = 130


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # An unknown name loads them all, so that Click can suggest one.
        for name in [cmd_name] if cmd_name in COMMANDS else COMMANDS:
            self.add_command(import_module(f"spamfilter.cli.{name}").command, name)
        return self.commands.get(cmd_name)


@click.group("spamfilter", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="%(prog)s %(version)s")
@location_options
def cli() -> None:
    """A Naive Bayes e-mail filter for people who run their own mail.

    \b
    Examples:
      spamfilter train ~/Maildir
      spamfilter classify < message.eml
      spamfilter setup procmail
      eval "$(_SPAMFILTER_COMPLETE=bash_source spamfilter)"   # or zsh_, fish_
    """


def run(arguments: list[str]) -> int:
    # Bulk work makes millions of small objects and no cycles; frequent collection doubles its time.
    gc.set_threshold(100_000, 50, 100)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = cli.main(arguments, "spamfilter", standalone_mode=False)
        if sys.stdout:
            sys.stdout.flush()
    except click.ClickException as error:
        if _was_delivering(error):
            from spamfilter.delivery import run_filter

            return run_filter(fault=f"bad command line: {error.format_message()}")
        error.show()
        return os.EX_USAGE
    except SpamfilterError as error:
        complain(str(error))
        return error.exit_code
    except click.Abort:
        complain("interrupted")
        return _INTERRUPTED
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            complain(f"{error.filename or 'cannot write'}: {error.strerror or error}")
        # Python would try the unwritten output again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return os.EX_IOERR
    return status or os.EX_OK


def _was_delivering(error: click.ClickException) -> bool:
    """A typo in a delivery recipe must not cost the mail."""
    context = error.ctx if isinstance(error, click.UsageError) else None
    return (
        "filter" in sys.argv[1:]
        and not os.isatty(0)
        and (context is None or context.info_name in ("filter", "spamfilter"))
    )
