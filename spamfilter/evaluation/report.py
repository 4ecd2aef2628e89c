"""Show an evaluation as one page with plots, which needs no scripts and no network."""

import math
from collections.abc import Iterator
from html import escape

import numpy as np
from scipy.special import expit

from spamfilter.bayes.odds import logit
from spamfilter.bayes.params import HAM, SPAM
from spamfilter.evaluation import measures, wording
from spamfilter.evaluation.plot import Axis, Curve, line_plot
from spamfilter.evaluation.summary import Summary

_RARE_SHARES = {0.0001: "≤.01%", 0.001: "0.1%", 0.01: "1%", 0.1: "10%", 1.0: "100%"}
_EVEN_SHARES = {step / 4: f"{step / 4:.0%}" for step in range(5)}
HAM_LOST = Axis("Ham marked spam", _RARE_SHARES, logarithmic=True)
SPAM_MISSED = Axis("Spam missed", _RARE_SHARES, logarithmic=True)

_SCORE_BINS = 40
_RELIABILITY_BINS = 10
_LEARNING_STRETCHES = 10
_MISTAKES_SHOWN = 25
_HEAD = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>spamfilter evaluation</title>
<style>
:root { color-scheme: light dark; --paper: #fff; --ink: #1f2328; --soft: #59636e; --rule: #dfe3e8 }
@media (prefers-color-scheme: dark) {
  :root { --paper: #0d1117; --ink: #e6edf3; --soft: #9198a1; --rule: #30363d } }
body { max-width: 58rem; margin: 0 auto; padding: 1rem; font: 1rem/1.5 system-ui, sans-serif;
  background: var(--paper); color: var(--ink) }
h1 { font-size: 1.6rem }
h2 { margin: 2rem 0 .25rem; font-size: 1.2rem }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .35rem .4rem; border-bottom: 1px solid var(--rule); vertical-align: top;
  text-align: left }
th, small, section p { color: var(--soft); font-weight: normal; font-size: .875rem }
pre { padding: .5rem .75rem; border: 1px solid var(--rule); overflow-x: auto }
.conclusion { font-size: 1.15rem }
.note { padding-left: .75rem; border-left: 3px solid #d29922 }
.note, .mail { overflow-wrap: anywhere }
.figures :is(th, td):not(:first-child) { text-align: right }
.figures .part td:first-child { padding-left: 1.5rem }
.plots { display: grid; gap: 0 2.5rem;
  grid-template-columns: repeat(auto-fit, minmax(min(100%, 21rem), 1fr)) }
@media (max-width: 34rem) {
  table, th, small { font-size: .8rem }
  .figures tr { display: grid; grid-template-columns: 4fr 3fr 6fr; padding: .3rem 0;
    border-bottom: 1px solid var(--rule) }
  .figures :is(th, td) { padding: 0; border: 0 }
  .figures :is(th, td):first-child { grid-column: 1 / -1; font-weight: 600 } }
</style>
</head>
<body>
<h1>How spamfilter did on this mail</h1>"""


def page(summary: Summary) -> str:
    """Return the report as HTML."""
    parts = [_HEAD, f'<p class="conclusion">{escape(wording.conclusion(summary))}</p>']
    parts.append(f"<p>{escape(wording.protocol(summary))}</p>")
    parts += [f'<p class="note">{escape(note)}</p>' for note in summary.notes]
    if summary.judged:
        parts += _figures(summary)
        if summary.ranking:
            parts += _plots(summary)
        parts += _mistakes(summary)
    return "\n".join([*parts, "</body>\n</html>\n"])


def _figures(summary: Summary) -> Iterator[str]:
    yield from _table(wording.figures(summary))
    for other in summary.comparisons:
        text, rows = wording.compared(other)
        yield f"<h2>spamfilter and {other.name}</h2>\n<p>{escape(text)}</p>"
        yield from _table(rows)
    advice, setting = wording.cutoff_advice(summary)
    yield f"<h2>The spam cut-off</h2>\n<p>{escape(advice)}</p>"
    if setting:
        yield f"<pre>{escape(setting)}</pre>"


def _table(rows: list[wording.Row]) -> Iterator[str]:
    yield f'<table class="figures"><tr>{_cells("th", *rows[0])}</tr>'
    for row in rows[1:]:
        kind = ' class="part"' if row[0].startswith(" ") else ""
        yield f"<tr{kind}>{_cells('td', *row)}</tr>"
    yield "</table>"


def _mistakes(summary: Summary) -> Iterator[str]:
    yield "<h2>Worst mistakes</h2>"
    if not summary.mistakes:
        yield "<p>Once trained, the filter never leaned the wrong way.</p>"
        return
    yield "<p>The surest come first. Some may be in the wrong folder, so they are worth a look.</p>"
    yield f"<table><tr>{_cells('th', 'label', 'P(spam)', 'message')}</tr>"
    for mistake in summary.mistakes[:_MISTAKES_SHOWN]:
        label, probability, sender, subject, source = wording.describe(mistake)
        mail = "".join(f"<bdi>{escape(text)}</bdi><br>" for text in (sender, subject))
        mail += f"<small>{escape(source)}</small>"
        yield f'<tr>{_cells("td", label, probability)}<td class="mail">{mail}</td></tr>'
    yield "</table>"


def _cells(tag: str, *texts: str) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _plots(summary: Summary) -> Iterator[str]:
    over_time = (
        "The share of each kind that went wrong, in each tenth of that kind."
        if summary.trained_on is None
        else "Nothing was learned from this mail, so a rise shows the training growing stale."
    )
    sections = (
        (
            "Error trade-off",
            _trade_off,
            "A stricter cut-off loses less ham and misses more spam. Lower left is better.",
        ),
        (
            "Score histogram",
            _histogram,
            "Mistakes happen where ham and spam overlap. Log odds of 0 are an even chance.",
        ),
        (
            "Reliability",
            _reliability,
            "Honest probabilities follow the diagonal. The middle has little mail, so it wanders.",
        ),
        ("Learning curve", _learning, over_time),
    )
    yield '<div class="plots">'
    for heading, draw, caption in sections:
        yield f"<section><h2>{heading}</h2>\n{draw(summary)}<p>{caption}</p></section>"
    yield "</div>"


def _trade_off(summary: Summary) -> str:
    lost, missed = (tally.messages / tally.total for tally in summary.errors)
    curves = [
        Curve("Every cut-off", *measures.trade_off(*summary.log_odds)),
        Curve("Your settings", [lost], [missed], "orange", "points"),
    ]
    return line_plot("Spam missed against ham marked spam", curves, HAM_LOST, SPAM_MISSED)


def _histogram(summary: Summary) -> str:
    cutoff = logit(summary.settings.spam_cutoff)
    widest = max(np.quantile(np.abs(np.concatenate(summary.log_odds)), 0.99), abs(cutoff), 1)
    reach = 10 * math.ceil(widest / 10)
    edges = np.linspace(-reach, reach, _SCORE_BINS + 1)
    ham, spam = (np.histogram(np.clip(one, -reach, reach), edges)[0] for one in summary.log_odds)
    powers = range(len(str(max(ham.max(), spam.max()))) + 1)
    # The floor lies below 1, so that a single message still makes a bar.
    counts = {0.5: ""} | {10.0**power: f"{10**power:,}" for power in powers}
    sides = np.repeat(edges, 2)
    curves = [
        Curve("Ham", sides, np.pad(np.repeat(ham, 2), 1), "blue", "area"),
        Curve("Spam", sides, np.pad(np.repeat(spam, 2), 1), "orange", "area"),
        Curve("Spam cut-off", [cutoff, cutoff], [0, math.inf], "grey", "dashed"),
    ]
    scores = Axis("Log odds of spam", {x: f"{x:g}" for x in np.linspace(-reach, reach, 5)})
    return line_plot("Messages by score", curves, scores, Axis("Messages", counts, True))


def _reliability(summary: Summary) -> str:
    ham, spam = map(expit, summary.log_odds)
    curves = [
        Curve("Ideal", [0, 1], [0, 1], "grey", "dashed"),
        Curve("This mail", *measures.reliability(ham, spam, _RELIABILITY_BINS), "blue", "dots"),
    ]
    given, found = Axis("Probability given", _EVEN_SHARES), Axis("Really spam", _EVEN_SHARES)
    return line_plot("True share of spam against the probability given", curves, given, found)


def _learning(summary: Summary) -> str:
    curves = [
        Curve(HAM_LOST.title, *_errors_by_stretch(summary, HAM), "blue", "dots"),
        Curve(SPAM_MISSED.title, *_errors_by_stretch(summary, SPAM), "orange", "dots"),
    ]
    total = len(summary.judged)
    scored = Axis("Messages judged", {x: f"{x:,}" for x in (0, total // 2, total)})
    shares = Axis("Share wrong", _RARE_SHARES, logarithmic=True)
    return line_plot("Mistakes against messages judged", curves, scored, shares)


def _errors_by_stretch(summary: Summary, label: int) -> tuple[measures.Floats, measures.Floats]:
    """Return the middle of each stretch of a class's mail, and the share that went wrong."""
    outcomes = [
        (position, result.is_marked_spam != (label == SPAM))
        for position, result in enumerate(summary.judged, 1)
        if result.label == label
    ]
    stretches = np.array_split(np.array(outcomes), min(_LEARNING_STRETCHES, len(outcomes)))
    middles, shares = np.transpose([stretch.mean(axis=0) for stretch in stretches])
    return middles, shares
