"""What the commands share: where the model is, the mail to work on, and how to speak."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import click

from spamfilter import config
from spamfilter.errors import InputError, UsageError
from spamfilter.terminal import printable

if TYPE_CHECKING:
    from spamfilter.mailboxes import Scan

Command = TypeVar("Command", bound=Callable[..., object])

COLOURS = {"spam": "red", "ham": "green", "unsure": "yellow"}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}

paths_argument = click.argument(
    "paths", nargs=-1, type=click.Path(readable=False, allow_dash=True), metavar="[PATH]..."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def location_options(command: Command) -> Command:
    """Add `--db` and `--config`, which work both before and after the command's name."""

    def remember(context: click.Context, option: click.Parameter, value: str | None) -> None:
        if value:
            context.meta[f"spamfilter.{option.name}"] = value

    for name, text in (("--config", "The settings file."), ("--db", "The model file.")):
        path = click.Path(readable=False)
        add = click.option(
            name, type=path, metavar="FILE", expose_value=False, callback=remember, help=text
        )
        command = add(command)
    return command


def locations() -> tuple[str | None, str | None]:
    """The values of `--db` and `--config`."""
    meta = click.get_current_context().meta
    return meta.get("spamfilter.db"), meta.get("spamfilter.config")


def load_settings() -> config.Settings:
    return config.load(*locations())


def duration(text: str) -> float:
    """Seconds, for use as an option's type."""
    found = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?) ?([smhdw])", text.strip().lower())
    if not found or not float(found[1]):
        raise ValueError(f"{text!r} is not a length of time; write it like 90m, 48h or 7d")
    return float(found[1]) * _SECONDS[found[2]]


def find_mail(paths: Sequence[str], settings: config.Settings) -> Scan:
    from spamfilter import mailboxes

    if not paths and os.isatty(0):
        raise UsageError("name the mail to read, or pipe it in")
    names = mailboxes.FolderNames(
        settings.spam_folders, settings.ham_folders, settings.skip_folders
    )
    scan = mailboxes.scan(paths, names)
    if not paths and not scan.folders and not scan.problems:
        raise InputError("there is no mail on standard input")
    return scan


def report_problems(problems: Sequence[str]) -> int:
    """Name what could not be read, and give the exit status that shows it."""
    for problem in problems:
        complain(problem)
    return os.EX_NOINPUT if problems else os.EX_OK


@contextmanager
def progress(total: int, label: str) -> Iterator[Callable[[int], object]]:
    """Gives a function to call with each number of messages done. Draws only on a terminal."""
    if total < 500 or not os.isatty(2):
        yield lambda done: None
        return
    steps = total // 200
    with click.progressbar(
        length=total, label=label, file=sys.stderr, update_min_steps=steps
    ) as bar:
        yield bar.update


def complain(text: str) -> None:
    click.echo(f"spamfilter: {printable(text)}", err=True)


def coloured(text: str, verdict: str) -> str:
    """`click.echo` drops the colour again unless it writes to a terminal."""
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=COLOURS.get(verdict))


def to_json(value: object) -> str:
    """ASCII only, so it is safe on a terminal too."""
    import json

    return json.dumps(value)


def local_time(seconds: float) -> str:
    from datetime import datetime

    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")
