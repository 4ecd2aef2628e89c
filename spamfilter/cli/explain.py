import os
from contextlib import closing

import click

from spamfilter.cli import console, options
from spamfilter.errors import UsageError
from spamfilter.terminal import printable

_BAR_WIDTH = 20


@click.command(short_help="Show why a message got its verdict.")
@click.option("--all", "everything", is_flag=True, help="List every token, known or not.")
@options.json_option
@options.location_options
@click.argument("path", required=False, type=click.Path(readable=False, allow_dash=True))
def command(everything: bool, as_json: bool, path: str | None) -> int:
    """Show why one message got its verdict, by model, by field and by token.

    The numbers are natural-log odds: positive for spam, negative for ham. The baseline plus any
    one of the three lists adds up to the message's log-odds.

    \b
    Examples:
      spamfilter explain < message.eml
      spamfilter explain --json --all message.eml
    """
    from spamfilter import mailboxes
    from spamfilter.classify import explanation
    from spamfilter.classify.verdict import judge
    from spamfilter.features.vectorizer import extract
    from spamfilter.mail.raw import RawMessage
    from spamfilter.store.reader import Reader

    settings = options.load_settings()
    folders, problems = console.find_mail([path] if path else [], settings)
    if problems:
        return console.report_problems(problems)
    sources = [source for folder in folders for source in folder.sources]
    if len(sources) != 1:
        raise UsageError(f"explain takes one message, and {path or 'the input'} has {len(sources)}")
    features = extract(RawMessage(mailboxes.read(sources[0])))
    with closing(Reader(settings.db)) as reader:
        verdict, evidence = reader.read(
            lambda model: (
                judge(features, model, settings),
                explanation.explain(features, model),
            ),
            [features.tokens],
        )
    models, fields = explanation.by_model(evidence), explanation.by_field(evidence)
    baseline, listed = evidence[:2], evidence[2:]
    if not everything:
        listed = explanation.strongest(listed)
    if as_json:
        items = [
            {"field": e.field, "token": e.token, "log_odds": e.log_odds} for e in baseline + listed
        ]
        parts = {
            "baseline": {e.token: e.log_odds for e in baseline},
            "models": models,
            "fields": fields,
        }
        click.echo(
            console.to_json(
                {"source": sources[0].name, **verdict.as_dict(), **parts, "evidence": items}
            )
        )
        return os.EX_OK
    name = console.coloured(verdict.verdict, verdict.verdict)
    reason = f" ({verdict.reason})" if verdict.reason else ""
    click.echo(f"{name} {verdict.probability:.4f}, log-odds {verdict.log_odds:+.2f}{reason}")
    _section("Baseline", [(item.token, item.log_odds) for item in baseline])
    _section("By model", list(models.items()))
    _section("By field", list(fields.items()))
    _section("By token", [(f"{item.field:10} {item.token}", item.log_odds) for item in listed])
    return os.EX_OK


def _section(title: str, rows: list[tuple[str, float]]) -> None:
    click.echo(f"\n{title}")
    largest = max((abs(value) for _, value in rows), default=0) or 1
    for name, value in rows:
        bar = ""
        if os.isatty(1):
            blocks = "█" * round(_BAR_WIDTH * abs(value) / largest)
            bar = console.coloured(f"{blocks:{_BAR_WIDTH + 1}}", "spam" if value > 0 else "ham")
        click.echo(f"{value:+9.3f} {bar}{printable(name)}")
