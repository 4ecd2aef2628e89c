"""An evaluation as one page that needs no scripts and no network."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape

from spamfilter.evaluation import charts, wording
from spamfilter.evaluation.summary import Summary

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
    parts = [_HEAD, *_figures(summary), *_plots(summary), *_mistakes(summary)]
    return "\n".join([*parts, "</body>\n</html>\n"])


def _figures(summary: Summary) -> Iterator[str]:
    yield f"<p>{escape(wording.protocol(summary))}</p>"
    for note in summary.notes:
        yield f'<p class="note">{escape(note)}</p>'
    yield f'<table class="figures"><tr>{_cells("th", *wording.HEADINGS)}</tr>'
    for row in wording.figures(summary):
        kind = ' class="part"' if row[0].startswith(" ") else ""
        yield f"<tr{kind}>{_cells('td', *row)}</tr>"
    advice, setting = wording.cutoff_advice(summary)
    yield f"</table>\n<p>{escape(advice)}</p>"
    if setting:
        yield f"<pre>{escape(setting)}</pre>"


def _plots(summary: Summary) -> Iterator[str]:
    over_time = (
        "The share of each kind that went wrong, in each tenth of that kind."
        if summary.trained_on is None
        else "Nothing was learned from this mail, so a rise shows the training growing stale."
    )
    sections = (
        (
            "Error trade-off",
            charts.trade_off,
            "A stricter cut-off loses less ham and misses more spam. Lower left is better.",
        ),
        (
            "Score histogram",
            charts.histogram,
            "Mistakes happen where ham and spam overlap. Log odds of 0 are an even chance.",
        ),
        (
            "Reliability",
            charts.reliability,
            "Honest probabilities follow the diagonal. The middle has little mail, so it wanders.",
        ),
        ("Learning curve", charts.learning, over_time),
    )
    yield '<div class="plots">'
    for heading, draw, caption in sections:
        yield f"<section><h2>{heading}</h2>\n{draw(summary)}<p>{caption}</p></section>"
    yield "</div>"


def _mistakes(summary: Summary) -> Iterator[str]:
    yield "<h2>Worst mistakes</h2>"
    if not summary.mistakes:
        yield "<p>Once trained, the filter never leaned the wrong way.</p>"
        return
    yield "<p>The surest come first. Some may be in the wrong folder, so they are worth a look.</p>"
    yield f"<table><tr>{_cells('th', 'label', 'P(spam)', 'message')}</tr>"
    for mistake in summary.mistakes[:_MISTAKES_SHOWN]:
        label, probability, subject, source = wording.describe(mistake)
        mail = f"<bdi>{escape(subject)}</bdi><br><small>{escape(source)}</small>"
        yield f'<tr>{_cells("td", label, probability)}<td class="mail">{mail}</td></tr>'
    yield "</table>"


def _cells(tag: str, *texts: str) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)
