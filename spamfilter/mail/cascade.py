"""Find the styles that apply to each element of a document, within a limit on the work."""

import re
from collections import Counter, defaultdict
from functools import cached_property
from math import comb

from selectolax.lexbor import LexborNode, SelectolaxError

from spamfilter.mail import css_values, styles
from spamfilter.mail.markup import Attributes, Document
from spamfilter.mail.styles import Style
from spamfilter.mail.stylesheets import Rule

MAX_PARSING = 300_000  # Characters of CSS.
MAX_MATCHING = 30_000_000  # Steps of the selector engine.
_CHARACTERS_PER_BLOCK = 60
_STEPS_PER_MATCH = 200
_MAX_STYLES = 20  # An element with more has them merged into one.

_LINK_COLOUR = "#0000ee"
# Browsers do not show what these elements hold.
_NEVER_SHOWN = (
    *("noembed", "noframes", "iframe", "datalist", "rp", "canvas", "audio", "video"),
    *("desc", "metadata", "defs", "symbol", "meter", "progress", "dialog"),
)
_TAG_STYLES = {
    **dict.fromkeys(_NEVER_SHOWN, styles.parse("display:none")),
    **dict.fromkeys(("small", "sub", "sup"), styles.parse("font-size:smaller")),
    **dict.fromkeys(("button", "textarea"), styles.parse("font-size:small")),
}
# A table and its cells grow to fit their text.
_CELLS = ("td", "th", "tr", "table")
_UNCLIPPED = styles.parse("overflow:visible!important")
_ATTRIBUTES = frozenset(
    ("hidden", "popover", "color", "text", "link", "bgcolor", "background", "size")
)
_VARIABLE = r"(?i)var\(\s*+(--[\w-]++)\s*+(?:,((?:[^()]|\([^()]*+\)){0,200}+))?\)"


class Budget:
    """What is left of the work that the styles of one message may take."""

    def __init__(self) -> None:
        self.parsing = MAX_PARSING
        self.matching = MAX_MATCHING


class Cascade:
    """The styles of one document on one screen.

    `styles` maps the id of each styled element to its styles, from the weakest to the strongest,
    and `elements` maps each style to the elements that have it.

    A style that the budget does not cover is taken to hide its element, so that padding a message
    with CSS cannot bring hidden text to light.
    """

    def __init__(self, document: Document, rules: list[Rule], budget: Budget) -> None:
        self.styles: dict[int, tuple[Style, ...]] = {}
        self.elements: dict[Style, list[LexborNode]] = defaultdict(list)
        self._document = document
        self._rules = rules
        self._budget = budget
        self._parsed: dict[str, Style] = {}
        inline = self._add_markup()
        for rule in sorted(rules, key=lambda rule: rule.specificity):
            self._add_rule(rule)
        for block, nodes in inline.items():
            self._add(self._parse(block), nodes)
        if any(style.may_clip for style in self._parsed.values()):
            cells = [node for node, name, _ in document.elements if name in _CELLS]
            self._add(_UNCLIPPED, [node for node in cells if node.mem_id in self.styles])

    def _add(self, style: Style, nodes: list[LexborNode]) -> None:
        if style is styles.EMPTY or not nodes:
            return
        self.elements[style] += nodes
        added = (style,)
        for node in nodes:
            key = node.mem_id
            if earlier := self.styles.get(key):
                is_long = len(earlier) > _MAX_STYLES
                self.styles[key] = ((styles.merge(earlier),) if is_long else earlier) + added
            else:
                self.styles[key] = added

    def _add_markup(self) -> dict[str, list[LexborNode]]:
        """Add the styles that tags and attributes imply, and return the `style` attributes."""
        inline = defaultdict(list)
        implied = defaultdict(list)
        links = []
        link_colour = _LINK_COLOUR
        for node, name, attributes in self._document.elements:
            if name in _TAG_STYLES and "open" not in attributes:
                self._add(_TAG_STYLES[name], [node])
            if not attributes:
                continue
            if block := attributes.get("style"):
                inline[block].append(node)
            if "href" in attributes:
                links.append(node)
            if not _ATTRIBUTES.isdisjoint(attributes):
                implied[_implied_block(name, attributes)].append(node)
                if name == "body":
                    link_colour = attributes.get("link") or _LINK_COLOUR
        # A link does not take the colour of the text round it.
        self._add(self._parse(_declaration("color", link_colour)), links)
        for block, nodes in implied.items():
            self._add(self._parse(block), nodes)
        return inline

    def _add_rule(self, rule: Rule) -> None:
        # Most of a newsletter's rules are for classes that it does not use.
        if not self._by_key.get(rule.key) or not all(name in self._by_key for name in rule.names):
            return
        style = self._parse(rule.block)
        if style is styles.EMPTY:
            return
        nodes = self._by_key[rule.key]
        steps = _STEPS_PER_MATCH * len(nodes) + (
            0 if rule.is_simple else self._steps(rule.selector)
        )
        if rule.is_certain and steps <= self._budget.matching:
            self._budget.matching -= steps
            self._add(style, nodes if rule.is_simple else self._select(rule.selector))
        elif style.is_suspect or (style.ink and styles.are_alike(style.ink, styles.WHITE)):
            self._add(styles.REMOVED, nodes)
            self._by_key[rule.key] = []

    def _select(self, selector: str) -> list[LexborNode]:
        try:
            return self._document.select(selector)
        except SelectolaxError:
            return []

    def _parse(self, block: str) -> Style:
        style = self._parsed.get(block)
        if style is None:
            text = self._with_variables(block) if "--" in block else block
            cost = len(text) + _CHARACTERS_PER_BLOCK
            is_covered = cost <= self._budget.parsing
            self._budget.parsing -= cost if is_covered else 0
            style = self._parsed[block] = styles.parse(text) if is_covered else styles.REMOVED
        return style

    @cached_property
    def _by_key(self) -> dict[str, list[LexborNode]]:
        """The elements for `*` and for each tag name, `.class` and `#id`, in lower case."""
        found = defaultdict(list)
        for node, name, attributes in self._document.elements:
            found[name].append(node)
            if classes := attributes.get("class"):
                for word in classes.lower().split():
                    found[f".{word}"].append(node)
            if identifier := attributes.get("id"):
                found[f"#{identifier.lower()}"].append(node)
        found["*"] = [node for node, _, _ in self._document.elements]
        return found

    def _steps(self, selector: str) -> int:
        """Return the most steps that matching could take, since the engine backtracks."""
        if len(selector) > 2000:
            return MAX_MATCHING + 1
        upwards = len(re.findall(r"[^\s>+~,]\s+(?=[^\s>+~,])", selector))
        sideways = len(re.findall(r"(?i)~(?!=)|:nth-|-of-type", selector))
        downwards = selector.lower().count(":has(")
        size = len(self._document.elements)
        steps = size * (1 + len(selector) // 10) * int(size**downwards)
        if (upwards + sideways) > 1 or ((upwards or sideways) and size > 500):
            depth, width = self._shape
            return steps * comb(depth, min(upwards, depth // 2)) * int(width**sideways)
        return steps * (size // 4 + 1 if upwards or sideways else 1)

    @cached_property
    def _shape(self) -> tuple[int, int]:
        """The depth of the tree, and the largest number of children of one element."""
        depths: dict[int, int] = {}
        children: Counter[int] = Counter()
        for element, _, _ in self._document.elements:
            parent = element.parent.mem_id if element.parent else 0
            depths[element.mem_id] = depths.get(parent, 0) + 1
            children[parent] += 1
        return max(depths.values()), max(children.values())

    def _with_variables(self, block: str) -> str:
        """Replace each `var()` with the last value that the document gives that variable."""
        for _ in range(3):
            if len(block) <= self._budget.parsing // 20:
                block = re.sub(
                    _VARIABLE, lambda use: self._variables.get(use[1], use[2] or "unset"), block
                )
        return block

    @cached_property
    def _variables(self) -> dict[str, str]:
        blocks = [*dict.fromkeys(rule.block for rule in self._rules)]
        blocks += [attributes.get("style") or "" for _, _, attributes in self._document.elements]
        return dict(re.findall(r"(?<![\w-])(--[\w-]++)\s*+:([^;!]{0,100})", ";".join(blocks)))


def _implied_block(name: str, attributes: Attributes) -> str:
    """Return the declarations that attributes such as `color` and `hidden` stand for."""
    block = "display:none;" if "hidden" in attributes or "popover" in attributes else ""
    if name == "font" and "size" in attributes:
        block += "font-size:small;"  # Every size is legible.
    if name in ("font", "body"):
        block += _declaration("color", attributes.get("color" if name == "font" else "text"))
    block += _declaration("background-color", attributes.get("bgcolor"))
    return f"{block}background-image:url(picture)" if attributes.get("background") else block


def _declaration(name: str, attribute: str | None) -> str:
    return f"{name}:{css_values.attribute_colour(attribute[:200])};" if attribute else ""
