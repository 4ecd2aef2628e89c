import click

from spamfilter.cli import options


@click.command(short_help="Print a verdict for each message.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
@click.option(
    "--exit-code",
    is_flag=True,
    help="Exit 0 if any message is spam, else 2 if any is unsure, else 1 for ham.",
)
@options.location_options
@options.paths_argument
def command(as_json: bool, exit_code: bool, paths: tuple[str, ...]) -> int:
    """Print spam, ham or unsure, and the probability of spam, for each message.

    Reads the same mailboxes and files as train, or standard input. Under procmail, a classify
    with no paths or output options acts as filter, since a verdict line would replace the mail.

    \b
    Examples:
      spamfilter classify < message.eml
      spamfilter classify --json ~/Maildir/new
    """
    from spamfilter.cli.verdicts import print_verdicts

    return print_verdicts(paths, *options.locations(), as_json=as_json, exit_code=exit_code)
