"""Put a summary into words: the parts that the report shares, and the whole for a terminal."""

import textwrap
from collections.abc import Iterator

from spamfilter.bayes.params import HAM, LABELS, SPAM
from spamfilter.evaluation.measures import CONFIDENCE, Estimate
from spamfilter.evaluation.replay import Scored
from spamfilter.evaluation.summary import STRICT_HAM_LOSS, Comparison, Errors, Summary, Tally
from spamfilter.terminal import printable

Row = tuple[str, str, str, str]

_HEADINGS = ("", "messages", "result", f"{CONFIDENCE:.0%} interval")
_MISFILED_SHOWN = 10
_WIDTH = 80


def conclusion(summary: Summary) -> str:
    """Say how the filter did, how that compares with the present one, and what to do."""
    unjudged = [name for name, tally in zip(LABELS, summary.errors, strict=True) if not tally.total]
    if unjudged:
        return (
            f"This mail cannot show how well spamfilter would do, as no {' or '.join(unjudged)}"
            " arrived after there was enough of both kinds to learn from. Keep your settings, and"
            " try again with more ham and spam from the same weeks."
        )
    sentences = [f"spamfilter would have {_outcome(summary.errors)}."]
    if not summary.overlaps:
        sentences.append("Little of the ham and spam is from the same weeks, so this may mislead.")
    if summary.comparisons and (other := summary.comparisons[0]).is_thorough:
        theirs, ours = ([tally.messages for tally in one] for one in (other.theirs, other.ours))
        sentences.append(
            f"On the mail that {other.name} judged too, it marked {theirs[HAM]:,} ham as spam and"
            f" missed {theirs[SPAM]:,} spam, against {ours[HAM]:,} and {ours[SPAM]:,} for"
            " spamfilter."
        )
    cutoff, present = summary.advice.cutoff, summary.settings.spam_cutoff
    lost = summary.errors.ham_marked_spam
    if cutoff is None:
        sentences.append("This mail supports no other spam cut-off, so keep your settings.")
    elif cutoff == present:
        sentences.append("Your spam cut-off suits this mail.")
    elif cutoff < present:
        sentences.append("A lower spam cut-off, given below, would have caught more.")
    elif lost.messages <= summary.false_positive_rate * lost.total:
        sentences.append(f"Your spam cut-off lost {_aim(summary)}, but not by a safe margin.")
    else:
        sentences.append(f"To lose {_aim(summary)}, raise the spam cut-off as shown below.")
    return " ".join(sentences)


def protocol(summary: Summary) -> str:
    """Say what was done with how much mail."""
    mail = f"{summary.scored[HAM]:,} ham and {summary.scored[SPAM]:,} spam"
    if summary.trained_on is None:
        return f"Replayed {mail}: each was scored, then learned."
    return f"Trained once on {summary.trained_on:,} messages, then scored the last {mail}."


def figures(summary: Summary) -> list[Row]:
    """Return the main table, headings first. An indented name is a part of the row above."""
    rows = [
        _HEADINGS,
        _tally_row("Ham marked spam", summary.errors.ham_marked_spam),
        _tally_row("Spam missed (not marked spam)", summary.errors.spam_missed),
        _tally_row("  of which marked ham", summary.spam_marked_ham),
        _tally_row("  of which unsure", summary.spam_unsure),
        _tally_row("Unsure, ham or spam", summary.unsure),
    ]
    if ranking := summary.ranking:
        strict = f"Spam missed at {STRICT_HAM_LOSS:.1%} ham lost"
        rows += [
            ("(1-ROCA)%, pairs misranked", "", *_percentages(ranking.misranked, 4)),
            (strict, "", f"{ranking.spam_missed_when_strict:.2%}", ""),
            ("Log loss", "", f"{ranking.log_loss:.4f}", ""),
        ]
    return rows


def compared(other: Comparison) -> tuple[str, list[Row]]:
    """Return an introduction and a table of another filter's mistakes beside ours."""
    ham, spam = (tally.total for tally in other.theirs)
    text = f"Compared with {other.name}, on the {ham:,} ham and {spam:,} spam that both judged."
    if other.marks_only_spam:
        text += " It marks only spam, so unmarked mail from its first mark to its last was passed."
    if not other.is_thorough:
        text += " Much mail lacks its verdict, so that may come from other people's servers."
    return text, [
        _HEADINGS,
        _tally_row(f"Ham marked spam: {other.name}", other.theirs.ham_marked_spam),
        _tally_row("Ham marked spam: spamfilter", other.ours.ham_marked_spam),
        _tally_row(f"Spam missed: {other.name}", other.theirs.spam_missed),
        _tally_row("Spam missed: spamfilter", other.ours.spam_missed),
    ]


def cutoff_advice(summary: Summary) -> tuple[str, str | None]:
    """Return a paragraph on the spam cut-off, and the line for the settings file if any."""
    advice, aim = summary.advice, _aim(summary)
    if advice.ham < advice.ham_needed:
        return (
            f"There is too little ham to tell which cut-off loses {aim}. That takes"
            f" {advice.ham_needed:,} judged ham from the same weeks as the spam, or a higher"
            f" --false-positive-rate, and this mail has {advice.ham:,}."
        ), None
    if not advice.errors:
        return f"No cut-off loses {aim}; check whether some of the ham is really spam.", None
    return (
        f"Your spam cut-off is {summary.settings.spam_cutoff}. In the weeks that have both ham and"
        f" spam, the following line in the settings file would have {_outcome(advice.errors)}."
        f" With {CONFIDENCE:.0%} confidence it loses {aim}, as long as your mail stays like this."
    ), f"spam_cutoff = {advice.cutoff}"


def describe(result: Scored) -> tuple[str, str, str, str, str]:
    """Return a message's label, probability, sender, subject and source, all safe to print."""
    return (
        LABELS[result.label],
        f"{result.verdict.probability:.4f}",
        result.details.sender or "(no sender)",
        result.details.subject or "(no subject)",
        printable(result.source),
    )


def terminal_lines(summary: Summary) -> Iterator[str]:
    """Yield the whole summary for a terminal."""
    yield f"{_wrapped(conclusion(summary))}\n"
    yield protocol(summary)
    for note in summary.notes:
        yield _wrapped(printable(note))
    if not summary.judged:
        return
    yield from _table(figures(summary))
    for text, rows in map(compared, summary.comparisons):
        yield f"\n{_wrapped(text)}"
        yield from _table(rows)
    advice, setting = cutoff_advice(summary)
    yield f"\n{_wrapped(advice)}"
    if setting:
        yield f"  {setting}"
    if not summary.misfiled:
        yield "\nNo mail looks misfiled."
        return
    yield "\nMail that looks misfiled, with its probability of spam:"
    for result in summary.misfiled[:_MISFILED_SHOWN]:
        label, probability, sender, subject, source = describe(result)
        yield f"  filed as {label:<4}  {probability}  {sender}\n    {subject}\n    {source}"
    if unlisted := summary.misfiled[_MISFILED_SHOWN:]:
        yield f"  and {len(unlisted):,} more, which --json lists"


def _outcome(errors: Errors) -> str:
    lost, missed = errors
    caught = missed.total - missed.messages
    return (
        f"marked {lost.messages:,} of {lost.total:,} ham as spam, and caught {caught:,} of"
        f" {missed.total:,} spam ({caught / missed.total:.1%})"
    )


def _aim(summary: Summary) -> str:
    return f"at most {summary.false_positive_rate * 100:g}% of ham"


def _table(rows: list[Row]) -> Iterator[str]:
    yield ""
    for name, count, share, interval in rows:
        yield f"{name:<30}{count:>17}{share:>10}  {interval}".rstrip()


def _tally_row(name: str, tally: Tally) -> Row:
    if estimate := tally.estimate:
        return name, f"{tally.messages:,} of {tally.total:,}", *_percentages(estimate, 2)
    return name, "none judged", "", ""


def _percentages(estimate: Estimate, decimals: int) -> tuple[str, str]:
    share, low, high = (f"{value:.{decimals}%}" for value in estimate)
    return share, f"{low} to {high}"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
