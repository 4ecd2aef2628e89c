"""Find the text of an HTML document that its reader cannot see."""

import re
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
        cost = (len(sheet) + len(media)) // 2
        is_covered = 2 * cost <= budget.parsing
        budget.parsing -= cost if is_covered else 0
        rules += stylesheets.parse(sheet, media, is_thorough=is_covered)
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
    """Tell whether a node has letters or digits. Honest layouts hide dots and blanks."""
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
        self._elements = cascade.elements
        self._looks: dict[int, Look] = {}
        self._walked: set[int] = set()

    def hidden_text(self) -> dict[int, _Text]:
        """Return the hidden text nodes by their ids."""
        found: dict[int, _Text] = {}
        suspect = _suspect_styles(set(self._elements))
        for style, elements in self._elements.items():
            for element in elements if style in suspect else ():
                if element.mem_id not in self._walked:
                    self._walk(element, found)
        hidden = {key: text for key, text in found.items() if text.look.is_hidden}
        piled = [text.node.text().strip() for key, text in found.items() if key not in hidden]
        return found if sum(map(len, piled)) > _LINE_CHARACTERS else hidden

    def _walk(self, top: LexborNode, found: dict[int, _Text]) -> None:
        """Add the text within an element that is hidden, or whose lines lie on one another."""
        self._walked.add(top.mem_id)
        if (first := top.first_child) is None:
            return
        pending: list[tuple[LexborNode | None, Look]] = [(first, self._look(top))]
        while pending:
            node, look = pending.pop()
            while node is not None:
                if (child := node.first_child) is not None:
                    if (key := node.mem_id) not in self._walked:
                        self._walked.add(key)
                        own = self._styles.get(key)
                        pending.append((child, styles.apply(look, own) if own else look))
                elif (look.is_hidden or not look.line_height) and (node.text_content or "").strip():
                    found[node.mem_id] = _Text(node, look)
                node = node.next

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
