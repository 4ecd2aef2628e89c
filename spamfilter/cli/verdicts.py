"""The work of `classify`, apart from Click so that it can start without it."""

import os
from collections.abc import Sequence

from spamfilter import config
from spamfilter.cli import console
from spamfilter.delivery import run_filter
from spamfilter.errors import InputError
from spamfilter.terminal import printable

# As in bogofilter. Among several verdicts, the first one here decides.
_EXIT_CODES = {"spam": 0, "unsure": 2, "ham": 1}


def print_verdicts(
    paths: Sequence[str],
    db: str | None,
    config_file: str | None,
    *,
    as_json: bool = False,
    exit_code: bool = False,
) -> int:
    if "PROCMAIL_VERSION" in os.environ and not (paths or as_json or exit_code):
        return run_filter(db, config_file)

    from spamfilter.sorting import classify_all

    settings = config.load(db, config_file)
    folders, problems = console.find_mail(paths, settings)
    sources = [source for folder in folders for source in folder.sources]
    shown = {verdict: console.coloured(verdict, verdict) for verdict in _EXIT_CODES}
    seen = set()
    for source, result in classify_all(sources, settings, problems):
        seen.add(result.verdict)
        if as_json:
            print(console.to_json({"source": source.name, **result.as_dict()}))
        else:
            name = "" if source.name == "-" else f" {printable(source.name)}"
            reason = f" ({result.reason})" if result.reason else ""
            print(f"{shown[result.verdict]} {result.probability:.4f}{name}{reason}")
    if problems or not exit_code:
        return console.report_problems(problems)
    if not seen:
        raise InputError("there is no mail to give a verdict on")
    return next(code for verdict, code in _EXIT_CODES.items() if verdict in seen)
