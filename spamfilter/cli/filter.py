"""The `filter` command."""

import click

from spamfilter.cli.options import location_options, locations


@click.command(short_help="Pass a message on, with a verdict header.")
@location_options
def command() -> int:
    """Copy one message from standard input to standard output, with a verdict header.

    Every other byte stays as it was, but for any X-Spamfilter header that came in. If the model
    or the settings cannot be used, the mail goes through as unsure, with the reason. Exits 0 for
    every verdict, and 75 if it cannot write. Never changes the model.

    \b
    Example:
      spamfilter filter < message.eml | head -1
      X-Spamfilter: spam; probability=0.9987
    """
    from spamfilter.classify.delivery import run_filter

    return run_filter(*locations())
