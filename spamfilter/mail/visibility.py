"""Find the text of an HTML document that its reader cannot see."""

from typing import NamedTuple

from selectolax.lexbor import LexborNode

from spamfilter.mail import styles, stylesheets
from spamfilter.mail.cascade import NEVER_SHOWN, SMALLER, Budget, Cascade
from spamfilter.mail.markup import Document
from spamfilter.mail.styles import Look, Style
from spamfilter.mail.stylesheets import Rule

_LINE_CHARACTERS = 200  # Text with no line height can be read while it fits on one line.
# With more rules or pairs of colours than these, it is quicker to look at every element.
_MAX_SCREENED_RULES = 500
_MAX_SCREENED_PAIRS = 2500
_SUSPECT_TAGS = ",".join([*NEVER_SHOWN, *SMALLER, "dialog"])
_CELLS = ("td", "th", "tr", "table")


class HiddenText(NamedTuple):
    """A text node that cannot be seen."""

    node: LexborNode
    leaves_gap: bool  # Whether it takes up room, and so parts the words on either side.


def hidden_text(
    document: Document, sheets: list[tuple[str, str]], budget: Budget
) -> dict[int, HiddenText]:
    """Return the text that no screen shows, by node id, given each sheet and its `media`."""
    rules: list[Rule] = []
    for sheet, media in sheets:
        may_tokenize = len(sheet) <= budget.parsing // 2
        budget.parsing -= len(sheet) // 2 if may_tokenize else 0
        rules += stylesheets.parse(sheet, media, may_tokenize)
    tried: list[list[Rule]] = []
    hidden: dict[int, HiddenText] = {}
    for screen in range(len(stylesheets.SCREENS)):
        holding = [rule for rule in rules if screen in rule.screens]
        if holding not in tried:
            page = _Page(document, Cascade(document, holding, budget))
            hidden = page.still_hidden(hidden) if tried else page.find_hidden()
            tried.append(holding)
        if not hidden:
            break
    return hidden


class _Page:
    """A document as one screen shows it."""

    def __init__(self, document: Document, cascade: Cascade) -> None:
        self._document = document
        self._cascade = cascade
        self._looks: dict[int, Look] = {}

    def find_hidden(self) -> dict[int, HiddenText]:
        """Return the hidden text nodes by their ids."""
        hidden, piled = {}, {}
        seen = set()
        for suspect in self._suspects():
            if suspect.mem_id in seen:
                continue
            for node in suspect.traverse(include_text=True):
                text = node.text_content
                if text is None:
                    seen.add(node.mem_id)
                elif not text.isspace():
                    look = self._look(node.parent)
                    if look.is_tiny or look.is_blank:
                        hidden[node.mem_id] = HiddenText(node, not look.is_tiny)
                    elif not look.line_height:
                        piled[node.mem_id] = HiddenText(node, True)
        if sum(len(text.node.text().strip()) for text in piled.values()) > _LINE_CHARACTERS:
            hidden |= piled
        return hidden

    def still_hidden(self, hidden: dict[int, HiddenText]) -> dict[int, HiddenText]:
        """Return those of another screen's hidden text nodes that this screen hides too."""
        looks = {key: self._look(text.node.parent) for key, text in hidden.items()}
        return {
            key: hidden[key]
            for key, look in looks.items()
            if look.is_tiny or look.is_blank or not look.line_height
        }

    def _suspects(self) -> list[LexborNode]:
        """Return elements such that all hidden text is inside one of them. Most mail has few."""
        document, cascade = self._document, self._cascade
        everything = document.tree.css(":root")
        if len(cascade.rules) > _MAX_SCREENED_RULES:
            return everything
        styled = [
            (element, cascade.parse(element.attrs.sget("style")))
            for element in document.select("[style]")
        ]
        styled += [
            (element, cascade.attribute_style(element.attributes, document.name(element)))
            for element in document.select("[color],[bgcolor],[text],[hidden],[popover]")
        ]
        ruled = [(rule.selector, cascade.parse(rule.block)) for rule in cascade.rules]
        used = {style for _, style in styled} | {style for _, style in ruled}
        suspect = _suspect_styles(used, cascade.link_style)
        if suspect is None:
            return everything
        found = [element for element, style in styled if style in suspect]
        for selector in [selector for selector, style in ruled if style in suspect]:
            matches = cascade.select(selector)
            if matches is None:
                return everything
            found += matches.values()
        return found + document.select(_SUSPECT_TAGS)

    def _look(self, element: LexborNode | None) -> Look:
        unknown = []
        look = None
        while element is not None and (look := self._looks.get(element.mem_id)) is None:
            unknown.append(element)
            element = element.parent
        look = look or Look()
        for element in reversed(unknown):
            name = self._document.name(element)
            if element.is_element_node and (own := self._cascade.styles(element, name)):
                look = styles.apply(look, own, name in _CELLS)
            self._looks[element.mem_id] = look
        return look


def _suspect_styles(used: set[Style], link: Style) -> set[Style] | None:
    """Return the styles that could hide text, or None if text with no style could be hidden."""
    papers = {styles.WHITE, *(style.paper for style in used if style.paper)}
    inks = {style.ink for style in used if style.ink}
    link_ink = link.ink or styles.BLACK
    if len(papers) * len(inks) > _MAX_SCREENED_PAIRS or styles.are_alike(link_ink, styles.WHITE):
        return None
    faint = {ink for ink in inks for paper in papers if styles.are_alike(ink, paper)}
    dark = {
        paper
        for ink in (styles.BLACK, link_ink)
        for paper in papers
        if styles.are_alike(ink, paper)
    }
    return {
        style for style in used if style.is_suspect or style.ink in faint or style.paper in dark
    }
