from __future__ import annotations

import os
from collections import Counter
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

import click

from spamfilter.cli import console, options
from spamfilter.errors import DataError, UsageError
from spamfilter.terminal import printable

if TYPE_CHECKING:
    from spamfilter.mailboxes import Folder
    from spamfilter.store.writer import Writer

_OUTCOMES = {
    "learned": "learned",
    "relabelled": "relabelled",
    "known": "already known",
    "skipped": "skipped",
}
_CANNOT_TELL = "use --spam or --ham, or list it under spam_folders or ham_folders in the settings"


@click.command(short_help="Learn from spam and ham.")
@click.option("--spam", is_flag=True, help="The mail given is spam.")
@click.option("--ham", is_flag=True, help="The mail given is ham.")
@click.option("--dry-run", is_flag=True, help="Report, but change nothing.")
@click.option("--fresh", is_flag=True, help="Start from nothing; replace the model on success.")
@options.location_options
@options.paths_argument
def command(spam: bool, ham: bool, dry_run: bool, fresh: bool, paths: tuple[str, ...]) -> int:
    """Learn from Maildirs, mboxes, folders, files or standard input.

    Without a flag, folder names give the labels: junk folders are spam, a mailbox's other folders
    are ham, and Trash, Drafts and Sent are skipped. A flag labels what you name, but still skips
    those three inside it, and --ham skips junk folders inside it.

    Safe in cron: known mail changes nothing, and mail that has moved is relabelled.

    \b
    Examples:
      spamfilter train ~/Maildir
      spamfilter train --spam < missed.eml
      spamfilter train --ham --dry-run archive.mbox
    """
    from spamfilter.classify.verdict import untrained_reason
    from spamfilter.training import bulk
    from spamfilter.training.trainer import Trainer

    if spam and ham:
        raise UsageError("give --spam or --ham, not both")
    settings = options.load_settings()
    folders, problems = console.find_mail(paths, settings)
    named = set(map(os.path.normpath, paths))
    if spam or ham:
        folders = _labelled("spam" if spam else "ham", folders, named)
    unknown = [folder.name for folder in folders if folder.label == "unknown" and folder.sources]
    total = sum(len(folder.sources) for folder in folders if folder.label in ("spam", "ham"))
    if unknown and not total:
        raise UsageError(_cannot_tell(unknown[0]))

    with _open(settings.db, fresh=fresh, dry_run=dry_run, has_mail=total > 0) as writer:
        trainer = Trainer(writer, settings.max_tokens)
        with options.progress(total, "Training") as advance:
            tallies = bulk.train(trainer, folders, settings.workers, problems, advance)
        _report(folders, tallies, len(problems), dry_run)
        status = console.report_problems(problems)
        for name in unknown[:10]:
            console.complain(_cannot_tell(name))
        if not status and named & set(map(os.path.normpath, unknown)):
            status = os.EX_USAGE
        if fresh and not dry_run:
            from spamfilter.store.rebuilding import replace

            if status:
                console.complain("the model is unchanged: some mail could not be learned")
                return status
            if not all(trainer.model.messages):
                raise DataError("the model is unchanged: it needs both ham and spam")
            replace(settings.db, writer)
        if reason := untrained_reason(trainer.model):
            click.echo(f"No verdicts yet: {reason}.")
    return status


def _open(db: str, *, fresh: bool, dry_run: bool, has_mail: bool) -> AbstractContextManager[Writer]:
    from spamfilter.store.connection import MEMORY
    from spamfilter.store.opening import open_existing, open_scratch_copy, open_writer

    if fresh:
        from spamfilter.store.rebuilding import require_replaceable

        if not dry_run:
            require_replaceable(db)
        return open_writer(MEMORY)
    if dry_run:
        return open_scratch_copy(db)
    return open_writer(db) if has_mail else open_existing(db)


def _cannot_tell(name: str) -> str:
    if name == "-":
        return "cannot tell whether standard input is spam or ham; use --spam or --ham"
    return f"cannot tell whether {name} is spam or ham; {_CANNOT_TELL}"


def _labelled(label: str, folders: list[Folder], named: set[str]) -> list[Folder]:
    """`--ham ~/Maildir` must not teach that the Junk and Trash inside it are ham."""
    left_out = ("skip", "spam") if label == "ham" else ("skip",)

    def is_meant(folder: Folder) -> bool:
        return folder.label not in left_out or os.path.normpath(folder.name) in named

    return [folder._replace(label=label if is_meant(folder) else "skip") for folder in folders]


def _report(folders: list[Folder], tallies: list[Counter[str]], unreadable: int, dry: bool) -> None:
    rows: dict[tuple[str, str], Counter[str]] = {}
    for folder, tally in zip(folders, tallies, strict=True):
        tally["skipped"] = folder.ignored + len(folder.sources) - tally.total()
        if not tally.total():
            continue
        name = "standard input" if folder.name == "-" else folder.name
        if len(folders) > 10 and [source.name for source in folder.sources[:2]] == [name]:
            name = os.path.join(os.path.dirname(name), "*")
        rows.setdefault((folder.label, name), Counter()).update(tally)
    for (label, name), tally in rows.items():
        counts = ", ".join(f"{tally[key]} {text}" for key, text in _OUTCOMES.items() if tally[key])
        click.echo(f"{console.coloured(label.ljust(7), label)} {printable(name)}: {counts}")
    total = sum(tallies, Counter[str]())
    summary = ", ".join(f"{total[key]} {text}" for key, text in _OUTCOMES.items())
    if unreadable:
        summary += f"; {unreadable} unreadable"
    click.echo(f"Dry run, nothing changed: {summary}." if dry else f"In all: {summary}.")
