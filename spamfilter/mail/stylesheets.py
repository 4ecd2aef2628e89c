"""Split a style sheet into rules, and tell on which screens each one holds."""

import re
from functools import lru_cache
from operator import eq, ge, gt, le, lt
from typing import NamedTuple

import tinycss2

from spamfilter.mail import css_values
from spamfilter.mail.css_values import Token

# Text is hidden only if it is hidden on all of these, so responsive layouts hide nothing.
_DESKTOP = {"width": 1024, "height": 768, "orientation": "landscape", "hover": "hover"}
_PHONE = {"width": 375, "height": 667, "orientation": "portrait", "hover": "none"}
SCREENS: tuple[dict[str, object], ...] = (
    {**_DESKTOP, "prefers-color-scheme": "light"},
    {**_PHONE, "prefers-color-scheme": "light"},
    {**_PHONE, "prefers-color-scheme": "dark"},
)
_ALL_SCREENS = frozenset(range(len(SCREENS)))
_LONGEST_CACHED = 50_000
_LONGEST_QUERY = 500
_COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "=": eq}

_COMMENT = r"/\*.*?(?:\*/|\Z)"
# In such a sheet, no string, bracket or escape disguises a brace or a comment.
_PLAIN_SHEET = re.compile(
    rf"""(?:[^"'(\\/\[]++|(?>{_COMMENT})|/|"[^"{{}}*\\\n]*+"|'[^'{{}}*\\\n]*+'"""
    r"|\((?:[^(){}*\\]++|\([^(){}*\\]*+\))*+\)|\[[^][{}/\\]*+\]|\\[\w:@.])*+",
    re.DOTALL,
)
_SELECTOR = re.compile(r"(?:[^,(\[]++|\((?:[^()]++|\([^()]*+\))*+\)?|\[[^]]*+\]?)++")
_BRACKETED = re.compile(r"\([^)]*+\)*|\[[^]]*+\]?")
_NAME = re.compile(r"[.#]?[\w-]+|\*")


class Rule(NamedTuple):
    """One selector, and the block of declarations that goes with it."""

    selector: str
    block: str
    screens: frozenset[int]  # The indexes in `SCREENS` for which the rule holds.
    specificity: tuple[int, int, int]
    key: str  # A `#id`, `.class` or tag name that every match has, or `*`.
    names: tuple[str, ...]  # The `.class` and `#id` names without which nothing matches.
    is_simple: bool  # Whether every element with that key is a match.


def parse(sheet: str, media: str, may_tokenize: bool) -> list[Rule]:
    """Return the rules of a `<style>` element, whose `media` attribute may be empty.

    Tokenizing a whole sheet takes longer than all other work on a message, so it is done only
    where braces alone do not show the structure, and only if `may_tokenize` allows it.
    """
    read = _parse if len(sheet) + len(media) <= _LONGEST_CACHED else _parse.__wrapped__
    return read(sheet, media, may_tokenize)


@lru_cache(maxsize=128)
def _parse(sheet: str, media: str, may_tokenize: bool) -> list[Rule]:
    if may_tokenize and not _PLAIN_SHEET.fullmatch(sheet):
        sheet = _plainly_written(sheet)
    sheet = re.sub(rf"(?s){_COMMENT}|<!--|-->", "", sheet)
    rules = []
    # Each open block's selectors, or nothing for an at-rule, and the screens for which it holds.
    blocks = [("", _screens(media[:_LONGEST_QUERY]))]
    for text, brace in re.findall(r"([^{}]*+)([{}]|\Z)", sheet):
        selectors, screens = blocks[-1]
        declarations, _, prelude = text.rpartition(";") if brace == "{" else (text, "", "")
        if selectors and screens and ":" in declarations:
            for selector in _SELECTOR.findall(selectors):
                selector = selector.strip()
                rules.append(Rule(selector, declarations, screens, *_describe(selector[-500:])))
        prelude = prelude.strip()
        if brace != "{":
            del blocks[max(1, len(blocks) - 1) :]
        elif prelude.startswith("@"):
            blocks.append((selectors, screens & _at_rule_screens(prelude[:_LONGEST_QUERY])))
        elif selectors:  # A rule within a rule.
            nested = prelude if "&" in prelude else f"& {prelude}"
            blocks.append((nested[:200].replace("&", selectors[:200]), screens))
        else:
            blocks.append((prelude, screens))
    return rules


def _plainly_written(sheet: str) -> str:
    """Return the sheet without comments, and with braces only where they enclose a block."""
    pieces = []
    pending: list[Token] = tinycss2.parse_component_value_list(
        re.sub(r"(\d{20})\d+", r"\1", sheet), skip_comments=True
    )[::-1]
    while pending:
        token = pending.pop()
        if isinstance(token, str):
            pieces.append(token)
        elif token.type == "{} block":
            pending += ["}", *reversed(token.content), "{"]
        elif token.type != "error":
            try:
                pieces.append(re.sub(r"[{}]|/(?=\*)", "_", token.serialize()))
            except (RecursionError, TypeError):
                pieces.append("()")
    return "".join(pieces)


@lru_cache(maxsize=4096)
def _describe(selector: str) -> tuple[tuple[int, int, int], str, tuple[str, ...], bool]:
    """Return the fields of a `Rule` that follow from its selector."""
    selector = selector.lower()
    counted = re.sub(r":where\([^)]*+\)?|:(?:not|is|has)(?=\()|(?<=\[)[^]]*+", "", selector)
    specificity = (
        counted.count("#"),
        sum(map(counted.count, ".[:")),
        len(re.findall(r"(?<![^\s>+~(])[a-z]", counted)),
    )
    outline = _BRACKETED.sub(":", selector) if "\\" not in selector else ""
    last = _NAME.findall(re.split(r"[\s>+~]", outline)[-1].partition(":")[0])
    key = last[-1] if last else "*"
    return specificity, key, tuple(re.findall(r"[.#][\w-]+", outline)), key == selector


@lru_cache(maxsize=1024)
def _at_rule_screens(prelude: str) -> frozenset[int]:
    prelude = prelude.lower()
    if prelude.startswith("@media"):
        return _screens(prelude.removeprefix("@media"))
    holds = prelude.startswith(("@supports", "@layer")) and "not" not in prelude.split()[1:2]
    return _ALL_SCREENS if holds else frozenset()


def _screens(queries: str) -> frozenset[int]:
    """Return the screens that match a list of media queries."""
    if not queries.strip():
        return _ALL_SCREENS
    parsed = [
        css_values.significant(tinycss2.parse_component_value_list(query))
        for query in queries.lower().split(",")
    ]
    return frozenset(
        index for index in _ALL_SCREENS if any(_holds(query, SCREENS[index]) for query in parsed)
    )


def _holds(query: list[Token], screen: dict[str, object]) -> bool:
    words = list(map(css_values.keyword, query))
    results = [
        _has_feature(css_values.significant(token.content), screen)
        if token.type == "() block"
        else word in ("all", "screen")
        for token, word in zip(query, words, strict=True)
        if word not in ("only", "not", "and", "or")
    ]
    return bool(results) and (any if "or" in words else all)(results) != ("not" in words)


def _has_feature(tokens: list[Token], screen: dict[str, object]) -> bool:
    """Test a condition such as `max-width: 600px` or `400px < width`."""
    words = [word for word in map(css_values.keyword, tokens) if word] or [""]
    bound, _, name = words[0].replace("device-", "").rpartition("-")
    if name not in ("width", "height"):
        if words[0] in screen and len(words) > 1:
            return screen[words[0]] == words[1]
        # A feature that we do not know, such as a pixel ratio, is taken to be ample.
        return "min-" in words[0] or words == ["color"]
    values, signs = [], [""]
    for token in tokens:
        if token.type == "literal":
            signs[-1] += {":": {"min": ">=", "max": "<="}.get(bound, "=")}.get(
                token.value, token.value
            )
        else:
            values.append(screen[name] if token.type == "ident" else css_values.number(token))
            signs.append("")
    return None not in values and all(
        sign in _COMPARISONS and _COMPARISONS[sign](left, right)
        for left, sign, right in zip(values, signs[1:], values[1:], strict=False)
    )
