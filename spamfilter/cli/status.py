from __future__ import annotations

import os
import time
from contextlib import closing
from typing import TYPE_CHECKING

import click

from spamfilter.cli import console, options
from spamfilter.cli.prior import describe as describe_prior
from spamfilter.terminal import printable

if TYPE_CHECKING:
    from spamfilter.bayes.model import Model

_STALE_DAYS = 90
_THIN_CLASS = 100


@click.command(short_help="Show the state of the model.")
@click.option("--check", is_flag=True, help="Verify the whole file as well.")
@options.json_option
@options.location_options
def command(check: bool, as_json: bool) -> None:
    """Show where the model is, what it has learned, and what to do next if something is off.

    \b
    Examples:
      spamfilter status
      spamfilter status --check --json
    """
    from spamfilter.store.loading import count_tokens
    from spamfilter.store.reader import Reader
    from spamfilter.store.verification import verify

    def inspect(model: Model) -> tuple[Model, int, tuple[dict[str, object], str], str | None]:
        """All that damage could upset is done here, where the reader will name the cause."""
        if check:
            verify(reader.require_file(), reader.path)
        tokens = count_tokens(reader.connection) if reader.connection else 0
        trained = console.local_time(model.last_training) if model.last_training else None
        return model, tokens, describe_prior(model), trained

    settings = options.load_settings()
    with closing(Reader(settings.db)) as reader:
        model, tokens, (prior_facts, prior_text), trained = reader.read(inspect)
    size = os.path.getsize(settings.db) if os.path.exists(settings.db) else 0
    ham, spam = model.messages
    advice = _advice(model)
    if as_json:
        facts = {"path": settings.db, "size": size, "messages": {"ham": ham, "spam": spam}}
        facts |= {"tokens": tokens, **prior_facts, "last_training": trained, "advice": advice}
        click.echo(console.to_json({**facts, "check": "ok"} if check else facts))
        return
    rows = {
        "Model": f"{settings.db} ({size / 1e6:.1f} MB)",
        "Settings": settings.file or "defaults",
        "Messages": f"{ham} ham, {spam} spam",
        "Tokens": f"{tokens} of at most {settings.max_tokens}",
        "Spam prior": prior_text,
        "Last training": trained or "never",
        "Check": "ok" if check else None,
        "Next": advice,
    }
    for name, value in rows.items():
        if value:
            click.echo(f"{name + ':':15}{printable(value)}")


def _advice(model: Model) -> str | None:
    from spamfilter.classify.verdict import untrained_reason

    ham, spam = model.messages
    if reason := untrained_reason(model):
        return f"{reason}, for example with `spamfilter train ~/Maildir`"
    if min(ham, spam) < _THIN_CLASS:
        return f"train more {'ham' if ham < spam else 'spam'}; much mail will be unsure until then"
    if model.last_training and time.time() - model.last_training > _STALE_DAYS * 86_400:
        return "train on recent mail; `spamfilter setup cron` prints a recipe for that"
    return None
