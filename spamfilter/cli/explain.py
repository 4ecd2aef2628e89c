"""The `explain` command."""

import os
from contextlib import closing

import click

from spamfilter.cli import console, options
from spamfilter.errors import UsageError
from spamfilter.terminal import printable

_BAR_WIDTH = 20
_MAX_HEADER = 200


@click.command(short_help="Show why a message got its verdict.")
@click.option(
    "--all", "everything", is_flag=True, help="List every token, even those that add nothing."
)
@options.json_option
@options.location_options
@click.argument("path", required=False, type=click.Path(readable=False, allow_dash=True))
def command(everything: bool, as_json: bool, path: str | None) -> int:
    """Show why one message got its verdict, by model, by field and by token.

    The numbers are natural-log odds, which are positive for spam and negative for ham. The
    baseline plus any one of the three lists adds up to the message's log-odds. A row named "doubt"
    shows how much was taken off because the model has learned little mail like this one.

    \b
    Examples:
      spamfilter explain < message.eml
      spamfilter explain --json --all message.eml
    """
    from spamfilter import mailboxes
    from spamfilter.classify import explanation
    from spamfilter.classify.verdict import judge
    from spamfilter.features.vectorizer import extract
    from spamfilter.mail.headers import decode_words
    from spamfilter.mail.raw import RawMessage
    from spamfilter.store.reader import Reader

    settings = options.load_settings()
    folders, problems = console.find_mail([path] if path else [], settings)
    if problems:
        return console.report_problems(problems)
    sources = [source for folder in folders for source in folder.sources]
    if len(sources) != 1:
        raise UsageError(f"explain takes one message, and {path or 'the input'} has {len(sources)}")
    raw = RawMessage(mailboxes.read(sources[0]))
    features = extract(raw)
    with closing(Reader(settings.db)) as reader:
        verdict, evidence = reader.read(
            lambda model: (judge(features, model, settings), explanation.explain(features, model)),
            [features],
        )
    baseline = [item for item in evidence if item.field == explanation.BASELINE]
    listed = evidence[len(baseline) :]
    if everything:
        listed += explanation.unscored_words(features, listed)
    else:
        listed = explanation.strongest(listed)
    parts = {
        "baseline": {item.token: item.log_odds for item in baseline},
        "models": explanation.by_model(evidence),
        "fields": explanation.by_field(evidence),
    }
    sender = decode_words(next((v for k, v in raw.fields if k.lower() == "from"), ""))
    if as_json:
        message = {"source": sources[0].name, "sender": sender, "subject": raw.subject}
        items = [item.as_dict() for item in baseline + listed]
        click.echo(console.to_json({**message, **verdict.as_dict(), **parts, "evidence": items}))
        return os.EX_OK

    name = console.coloured(verdict.verdict, verdict.verdict)
    reason = f" ({verdict.reason})" if verdict.reason else ""
    click.echo(f"{name} {verdict.probability:.4f}, log-odds {verdict.log_odds:+.2f}{reason}")
    click.echo(f"From:    {printable(sender[:_MAX_HEADER])}")
    click.echo(f"Subject: {printable(raw.subject[:_MAX_HEADER])}")
    for title, part in zip(("Baseline", "By model", "By field"), parts.values(), strict=True):
        meaning = explanation.MEANINGS.get
        _section(title, [(f"{key:12} {meaning(key, '')}", part[key]) for key in part])
    _section("By token", [(item.describe(), item.log_odds) for item in listed])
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
