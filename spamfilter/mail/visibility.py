"""Find the text of an HTML document that its reader cannot see."""

import re
from itertools import chain
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from spamfilter.mail import styles, stylesheets
from spamfilter.mail.cascade import Budget, Cascade
from spamfilter.mail.markup import Document
from spamfilter.mail.styles import Look, Style
from spamfilter.mail.stylesheets import Rule

# Inbox lists show this much hidden text from the top of a mail, and newsletters rely on that.
PREVIEW_CHARACTERS = 300
# Newsletters pad their preview line with these, to keep other text out of the inbox list.
_BLANKS = r"[\s\xad\u034f\u115f\u1160\u180e\u200b-\u200f\u2060-\u2064\u2800\u3164\ufeff\uffa0]+"
_LINE_CHARACTERS = 200  # Text with no line height can be read while it fits on one line.
_MAX_COLOUR_PAIRS = 2500  # With more than these, it is quicker to look at all of the text.


class _Text(NamedTuple):
    node: LexborNode
    look: Look


def remove_hidden_text(document: Document, sheets: list[tuple[str, str]], budget: Budget) -> str:
    """Take the text that no screen shows out of a document, and return it.

    Each of `sheets` is the text of a style sheet and its `media` attribute.
    """
    rules: list[Rule] = []
    for sheet, media in sheets:
        may_tokenize = len(sheet) <= budget.parsing // 2
        budget.parsing -= len(sheet) // 2 if may_tokenize else 0
        rules += stylesheets.parse(sheet, media, may_tokenize)
    tried = [[rule for rule in rules if 0 in rule.screens]]
    hidden = _Page(Cascade(document, tried[0], budget)).hidden_text()
    if not hidden:
        return ""
    for key in _preview_line(document, hidden):
        line = hidden.pop(key).node
        line.replace_with(re.sub(_BLANKS, " ", line.text()))
    for screen in range(1, len(stylesheets.SCREENS)):
        holding = [rule for rule in rules if screen in rule.screens]
        if holding not in tried and any(_has_words(text.node) for text in hidden.values()):
            tried.append(holding)
            also_hidden = _Page(Cascade(document, holding, budget)).hidden_text()
            hidden = {key: text for key, text in hidden.items() if key in also_hidden}
    words = " ".join([node.text() for node, _ in hidden.values() if _has_words(node)])
    for node, look in hidden.values():
        node.replace_with("" if look.is_tiny else " ")  # White letters still part two words.
    return words


def _has_words(node: LexborNode) -> bool:
    """Dots and blanks are hidden to space a layout, which is no sign of anything."""
    return any(map(str.isalnum, re.sub(_BLANKS, "", node.text())))


def _preview_line(document: Document, hidden: dict[int, _Text]) -> list[int]:
    """Return the ids of the hidden nodes that make a short line before all visible text."""
    found = []
    length = 0
    body = document.tree.body
    for node in body.traverse(include_text=True) if body else ():
        text = node.text_content
        if text and not text.isspace() and (text := re.sub(_BLANKS, "", text)):
            if node.mem_id not in hidden:
                break
            length += len(text)
            if length > PREVIEW_CHARACTERS:
                return []
            found.append(node.mem_id)
    return found


class _Page:
    """A document as one screen shows it."""

    def __init__(self, cascade: Cascade) -> None:
        self._styles = cascade.styles
        self._nodes = cascade.nodes
        self._looks: dict[int, Look] = {}

    def hidden_text(self) -> dict[int, _Text]:
        """Return the hidden text nodes by their ids."""
        suspect = _suspect_styles(set(chain.from_iterable(self._styles.values())))
        hidden, piled = {}, {}
        seen = set()
        for key, own in self._styles.items() if suspect else ():
            if suspect.isdisjoint(own) or key in seen:
                continue
            nodes = [self._nodes[key]]
            for node in nodes:
                if (text := node.text_content) is None:
                    if (inner := node.mem_id) not in seen:
                        seen.add(inner)
                        nodes += node.iter(include_text=True)
                elif not text.isspace():
                    look = self._look(node.parent)
                    if look.is_hidden:
                        hidden[node.mem_id] = _Text(node, look)
                    elif not look.line_height:
                        piled[node.mem_id] = _Text(node, look)
        if sum(len(text.node.text().strip()) for text in piled.values()) > _LINE_CHARACTERS:
            hidden |= piled
        return hidden

    def _look(self, element: LexborNode | None) -> Look:
        looks = self._looks
        unknown = []
        look = styles.PLAIN
        while element is not None:
            if (key := element.mem_id) in looks:
                look = looks[key]
                break
            unknown.append(key)
            element = element.parent
        for key in reversed(unknown):
            if key in self._styles:
                look = styles.apply(look, self._styles[key])
            looks[key] = look
        return look


def _suspect_styles(used: set[Style]) -> set[Style]:
    """Return styles such that all hidden text lies within an element that has one of them."""
    papers = {styles.WHITE, *(style.paper for style in used if style.paper)}
    inks = {style.ink for style in used if style.ink}
    if len(papers) * len(inks) > _MAX_COLOUR_PAIRS:
        return used
    faint = {ink for ink in inks for paper in papers if styles.are_alike(ink, paper)}
    dark = {paper for paper in papers if styles.are_alike(styles.BLACK, paper)}
    return {
        style for style in used if style.is_suspect or style.ink in faint or style.paper in dark
    }
