"""Find the styles that apply to each element of a document, within a limit on the work."""

import re
from collections import Counter, defaultdict
from functools import cached_property, lru_cache
from math import comb

from selectolax.lexbor import LexborNode, SelectolaxError

from spamfilter.mail import css_values, styles
from spamfilter.mail.markup import Document
from spamfilter.mail.styles import Style
from spamfilter.mail.stylesheets import Rule

# Work is counted in steps of the selector engine, which take about ten nanoseconds each.
MAX_PARSING = 300_000  # Characters of CSS.
MAX_MATCHING = 20_000_000
_STEPS_PER_RULE = 30

LINK_STYLE = styles.parse("color:#0000ee")
# Browsers do not show what these elements hold.
NEVER_SHOWN = (
    *("noembed", "noframes", "iframe", "datalist", "rp", "canvas", "audio", "video"),
    *("desc", "metadata", "defs", "symbol", "meter", "progress"),
)
SMALLER = ("small", "sub", "sup")
_TAG_STYLES = {
    **dict.fromkeys(NEVER_SHOWN, styles.parse("display:none")),
    **dict.fromkeys(SMALLER, styles.parse("font-size:smaller")),
    **dict.fromkeys(("button", "textarea"), styles.parse("font-size:small")),
}
_ATTRIBUTES = frozenset(("hidden", "popover", "color", "text", "bgcolor", "background", "size"))
_VARIABLE = r"(?i)var\(\s*+(--[\w-]++)\s*+(?:,((?:[^()]|\([^()]*+\)){0,200}+))?\)"


class Budget:
    """What is left of the work that the styles of one message may take."""

    def __init__(self) -> None:
        self.parsing = MAX_PARSING
        self.matching = MAX_MATCHING


class Cascade:
    """The styles of one document on one screen.

    A style that the budget does not cover is taken to hide its element, so that padding a message
    with CSS cannot bring hidden text to light.
    """

    def __init__(self, document: Document, rules: list[Rule], budget: Budget) -> None:
        self.rules = sorted(rules, key=lambda rule: rule.specificity)
        self._document = document
        self._budget = budget
        self._styles: dict[str, Style] = {}
        self._matches: dict[str, dict[int, LexborNode] | None] = {}
        self._by_key: dict[str, list[int]] = defaultdict(list)
        self._by_names: dict[tuple[str, str | None, str | None], list[Rule]] = {}
        for place, rule in enumerate(self.rules):
            self._by_key[rule.key].append(place)

    def styles(self, element: LexborNode, name: str) -> tuple[Style, ...]:
        """Return the styles of an element with this tag name, from the weakest to the strongest."""
        attributes = element.attributes
        found = [_TAG_STYLES[name]] if name in _TAG_STYLES else []
        if "href" in attributes:
            found.append(self.link_style)
        elif name == "dialog" and "open" not in attributes:
            found.append(styles.REMOVED)
        if not _ATTRIBUTES.isdisjoint(attributes):
            found.append(self.attribute_style(attributes, name))
        if self.rules:
            for rule in self._candidates(name, attributes.get("class"), attributes.get("id")):
                self._budget.matching -= _STEPS_PER_RULE
                if self._budget.matching < -MAX_MATCHING:
                    return (styles.REMOVED,)
                style = self.parse(rule.block)
                if style is not styles.EMPTY and (rule.is_simple or self._applies(rule, element)):
                    found.append(style)
        if inline := attributes.get("style"):
            found.append(self.parse(inline))
        return tuple(found)

    def parse(self, block: str) -> Style:
        """Return the style of a block of declarations in this document."""
        style = self._styles.get(block)
        if style is None:
            text = self._with_variables(block) if "--" in block else block
            is_covered = len(text) <= self._budget.parsing
            self._budget.parsing -= len(text) if is_covered else 0
            style = self._styles[block] = styles.parse(text) if is_covered else styles.REMOVED
        return style

    def attribute_style(self, attributes: dict[str, str | None], name: str) -> Style:
        """Return the style that attributes such as `color` and `hidden` stand for."""
        block = "display:none;" if "hidden" in attributes or "popover" in attributes else ""
        if name == "font" and "size" in attributes:
            block += "font-size:small;"  # Every size is legible.
        if name in ("font", "body"):
            block += _declaration("color", attributes.get("color" if name == "font" else "text"))
        block += _declaration("background-color", attributes.get("bgcolor"))
        if attributes.get("background"):
            block += "background-image:url(picture)"
        return self.parse(block)

    @cached_property
    def link_style(self) -> Style:
        """The style of links, which do not take the colour of the text round them."""
        bodies = self._document.select("body[link]")
        return self.parse(_declaration("color", bodies[0].attrs["link"])) if bodies else LINK_STYLE

    def select(self, selector: str) -> dict[int, LexborNode] | None:
        """Return a selector's matches by their ids, or None if the budget does not cover it."""
        if selector not in self._matches:
            steps = self._steps(selector)
            matches = None
            if steps <= self._budget.matching:
                self._budget.matching -= steps
                try:
                    matches = {node.mem_id: node for node in self._document.select(selector)}
                except SelectolaxError:
                    matches = {}
            self._matches[selector] = matches
        return self._matches[selector]

    def _applies(self, rule: Rule, element: LexborNode) -> bool:
        matches = self.select(rule.selector)
        if matches is None:
            style = self.parse(rule.block)
            return style.is_suspect or bool(style.ink and styles.are_alike(style.ink, styles.WHITE))
        return element.mem_id in matches

    def _candidates(self, name: str, classes: str | None, identifier: str | None) -> list[Rule]:
        """Return the rules whose key an element has, in the order in which they apply."""
        rules = self._by_names.get((name, classes, identifier))
        if rules is None:
            if self._budget.matching < -MAX_MATCHING:
                return self.rules
            keys = {"*", name, f"#{identifier or ''}".lower()}
            keys.update(f".{word}" for word in (classes or "").lower().split())
            places = sorted(place for key in keys for place in self._by_key.get(key, ()))
            rules = self._by_names[name, classes, identifier] = [self.rules[n] for n in places]
        return rules

    def _steps(self, selector: str) -> int:
        """Return the most steps that matching could take, since the engine backtracks."""
        if len(selector) > 2000:
            return MAX_MATCHING + 1
        upwards = len(re.findall(r"[^\s>+~,]\s+(?=[^\s>+~,])", selector))
        sideways = len(re.findall(r"(?i)~(?!=)|:nth-|-of-type", selector))
        downwards = selector.lower().count(":has(")
        size = self._size
        steps = size * (1 + len(selector) // 10) * int(size**downwards)
        if (upwards + sideways) > 1 or ((upwards or sideways) and size > 500):
            depth, width = self._shape
            return steps * comb(depth, min(upwards, depth // 2)) * int(width**sideways)
        return steps * (size // 4 + 1 if upwards or sideways else 1)

    @cached_property
    def _size(self) -> int:
        return len(self._document.tree.css("*"))

    @cached_property
    def _shape(self) -> tuple[int, int]:
        """The depth of the tree, and the largest number of children of one element."""
        depths: dict[int, int] = {}
        children: Counter[int] = Counter()
        for element in self._document.tree.css("*"):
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
        blocks = [*dict.fromkeys(rule.block for rule in self.rules)]
        blocks += [node.attrs["style"] or "" for node in self._document.select("[style*='--']")]
        return dict(re.findall(r"(?<![\w-])(--[\w-]++)\s*+:([^;!]{0,100})", ";".join(blocks)))


def _declaration(name: str, attribute: str | None) -> str:
    return f"{name}:{_colour(attribute[:200])};" if attribute else ""


_colour = lru_cache(maxsize=1024)(css_values.attribute_colour)
