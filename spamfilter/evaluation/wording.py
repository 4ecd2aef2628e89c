"""A summary in words: the pieces that the page shares, and the whole for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator

from spamfilter.bayes.params import LABELS
from spamfilter.evaluation.measures import Estimate
from spamfilter.evaluation.replay import Scored
from spamfilter.evaluation.summary import STRICT_HAM_LOSS, Summary, Tally
from spamfilter.terminal import printable

HEADINGS = ("", "messages", "result", "95% interval")
_MISFILED_SHOWN = 10
_WIDTH = 80


def protocol(summary: Summary) -> str:
    mail = f"{summary.ham:,} ham and {summary.spam:,} spam"
    if summary.trained_on is None:
        return f"Replayed {mail}: each was scored, then learned."
    return f"Trained once on {summary.trained_on:,} messages, then scored the last {mail}."


def figures(summary: Summary) -> list[tuple[str, str, str, str]]:
    """Rows under `HEADINGS`. An indented name is a part of the row above."""
    strict = f"Spam missed at {STRICT_HAM_LOSS:.1%} ham lost"
    return [
        _tally_row("Ham marked spam", summary.ham_marked_spam),
        _tally_row("Spam missed (not marked spam)", summary.spam_missed),
        _tally_row("  of which marked ham", summary.spam_marked_ham),
        _tally_row("  of which unsure", summary.spam_unsure),
        _tally_row("Unsure, ham or spam", summary.unsure),
        ("(1-ROCA)%, pairs misranked", "", *_percentages(summary.misranked, 4)),
        (strict, "", f"{summary.spam_missed_when_strict:.2%}", ""),
        ("Log loss", "", f"{summary.log_loss:.4f}", ""),
    ]


def cutoff_advice(summary: Summary) -> tuple[str, str | None]:
    """A sentence, and the line for the settings file if there is one."""
    aim = f"at most {summary.false_positive_rate * 100:g}% of ham"
    if summary.ham < summary.ham_needed:
        return (
            f"There is too little ham to tell which cut-off loses {aim}: that takes"
            f" {summary.ham_needed:,} messages, or a higher --false-positive-rate."
        ), None
    if summary.cutoff is None:
        return f"No cut-off loses {aim}; check whether some of the ham is really spam.", None
    missed = summary.spam_missed_below(summary.cutoff)
    return (
        f"Your spam cut-off is {summary.settings.spam_cutoff}. On this mail, the following line in"
        f" the settings file loses {aim} and misses {missed:.2%} of spam:"
    ), f"spam_cutoff = {summary.cutoff}"


def describe(result: Scored) -> tuple[str, str, str, str]:
    """The label, probability, subject and source, all safe to print."""
    subject = printable(result.subject) or "(no subject)"
    probability = f"{result.verdict.probability:.4f}"
    return LABELS[result.label], probability, subject, printable(result.source)


def terminal_lines(summary: Summary) -> Iterator[str]:
    yield protocol(summary)
    for note in summary.notes:
        yield _wrapped(printable(note))
    yield ""
    for name, count, share, interval in [HEADINGS, *figures(summary)]:
        yield f"{name:<30}{count:>17}{share:>10}  {interval}".rstrip()
    advice, setting = cutoff_advice(summary)
    yield f"\n{_wrapped(advice)}"
    if setting:
        yield f"  {setting}"
    if not summary.misfiled:
        yield "\nNo mail looks misfiled."
        return
    yield "\nMail that looks misfiled, with its probability of spam:"
    for label, probability, subject, source in map(describe, summary.misfiled[:_MISFILED_SHOWN]):
        yield f"  filed as {label:<4}  {probability}  {subject}\n    {source}"
    if unlisted := summary.misfiled[_MISFILED_SHOWN:]:
        yield f"  and {len(unlisted):,} more, which --json lists"


def _tally_row(name: str, tally: Tally) -> tuple[str, str, str, str]:
    return name, f"{tally.count:,} of {tally.total:,}", *_percentages(tally.estimate, 2)


def _percentages(estimate: Estimate, decimals: int) -> tuple[str, str]:
    share, low, high = (f"{value:.{decimals}%}" for value in estimate)
    return share, f"{low} to {high}"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
