"""What a reader sees of an HTML part, and what is hidden from them."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from spamfilter.mail import links, markup, styles
from spamfilter.mail.styles import Look

MAX_SHEET = 100_000
# Inbox lists show this much hidden text from the top of a mail, and newsletters rely on that.
PREVIEW_LETTERS = 250
_MAX_SELECTORS = 50

_BLOCK_TAG = re.compile(
    r"<(?=/?(?:br|p|div|t[dh]|table|li|[uod]l|d[dt]|h[1-6r]|blockquote|center|pre|option|section"
    r"|article|header|footer|button|img)\b)",
    re.IGNORECASE | re.ASCII,
)
_STYLE_ATTRIBUTES = {
    "color": "color",
    "text": "color",
    "bgcolor": "background-color",
    "background": "background-image",
}
_STYLED = "[style],[color],[text],[bgcolor],[hidden]"


class HtmlReader:
    """Reads the HTML parts of one message, which share the limits."""

    def __init__(self) -> None:
        self._allowance = markup.Allowance()
        self._sheet_room = MAX_SHEET
        self.links: list[links.Link] = []
        self.images: list[links.Link] = []

    def read(self, source: str) -> tuple[str, str]:
        """The visible text and the hidden text. Past the limits, all text counts as visible."""
        opening, rest = self._allowance.split(_BLOCK_TAG.sub(" <", source))
        tree = LexborHTMLParser(opening)
        sheet = " ".join([node.text() for node in tree.tags("style")])[: self._sheet_room]
        self._sheet_room -= len(sheet)
        visible, hidden = _read_tree(tree, styles.simple_rules(sheet) if sheet else {})
        for node in tree.css("a[href],area[href],form[action]")[: links.MAX_LINKS]:
            url = node.attrs.get("href") or node.attrs.get("action") or ""
            if link := links.parse(url, node.text().strip()[:200]):
                self.links.append(link)
        for node in tree.css("img[src]")[:10]:
            if link := links.parse(node.attrs.get("src") or ""):
                self.images.append(link)
        if rest:
            visible += _read_tree(LexborHTMLParser(f"<body>{markup.without_tags(rest)}"), {})[0]
        return visible, hidden


def _read_tree(tree: LexborHTMLParser, rules: dict[str, str]) -> tuple[str, str]:
    tree.strip_tags(["style", "script", "title"])
    body = tree.body
    if body is None:
        return "", ""
    everything = body.text()
    hidden_nodes = _HiddenText(rules).find(body)
    del hidden_nodes[: _preview_nodes(hidden_nodes, everything)]
    if not hidden_nodes:
        return everything, ""
    hidden = " ".join(node.text_content or "" for node in hidden_nodes)
    for node in hidden_nodes:
        node.decompose()
    visible = body.text()
    # Where nothing seems visible, we may have misjudged the style.
    return (visible if visible.strip() else everything), hidden


def _preview_nodes(hidden_nodes: list[LexborNode], everything: str) -> int:
    """How many of the hidden nodes are a short line at the very top."""
    rest = everything[:10_000].lstrip() if hidden_nodes else ""
    letters = 0
    for count, node in enumerate(hidden_nodes):
        text = (node.text_content or "").strip()
        if not rest.startswith(text):
            return count
        letters += sum(map(str.isalnum, text))
        if letters > PREVIEW_LETTERS:
            return 0
        rest = rest[len(text) :].lstrip()
    return len(hidden_nodes)


class _HiddenText:
    """Looks closely only below the elements that would hide their text on a plain page."""

    def __init__(self, rules: dict[str, str]) -> None:
        self._rules = rules
        self._looks: dict[int, Look] = {}
        self._walked: set[int] = set()

    def find(self, body: LexborNode) -> list[LexborNode]:
        hiding = [selector for selector, style in self._rules.items() if styles.hides(style)]
        hiding += [markup.RENAMED + selector for selector in hiding if selector[0].isalpha()]
        found = []
        candidates = ",".join([_STYLED, *hiding]) if len(hiding) <= _MAX_SELECTORS else "*"
        for element in body.css(candidates):
            if element.mem_id not in self._walked and styles.hides(self._declarations(element)):
                found += self._walk(element)
        return found

    def _walk(self, top: LexborNode) -> list[LexborNode]:
        look = self._look(top)
        if not styles.is_hidden(look):
            return []
        found = []
        stack = [(top.first_child, look)]
        while stack:
            node, look = stack.pop()
            while node is not None:
                if (text := node.text_content) is not None:
                    if not text.isspace():
                        found.append(node)
                elif (child := node.first_child) is not None:
                    inner = styles.apply(look, self._declarations(node))
                    # What shows again is left to `find`, which comes to it later.
                    if styles.is_hidden(inner):
                        self._walked.add(node.mem_id)
                        stack.append((node.next, look))
                        node, look = child, inner
                        continue
                node = node.next
        return found

    def _look(self, element: LexborNode) -> Look:
        unknown = []
        node: LexborNode | None = element
        while node is not None and node.is_element_node and node.mem_id not in self._looks:
            unknown.append(node)
            node = node.parent
        look = styles.PLAIN if node is None else self._looks.get(node.mem_id, styles.PLAIN)
        for node in reversed(unknown):
            look = self._looks[node.mem_id] = styles.apply(look, self._declarations(node))
        return look

    def _declarations(self, node: LexborNode) -> str:
        """The element's style from attributes, the style sheet and `style`, weakest first."""
        attributes = node.attributes
        found = "display:none;" if "hidden" in attributes else ""
        if "href" in attributes:
            found += "color:linktext;"  # A link does not take the colour of the text round it.
        elif "size" in attributes:
            found += "font-size:medium;"
        for name in attributes:
            if name in _STYLE_ATTRIBUTES:
                found += f"{_STYLE_ATTRIBUTES[name]}:{attributes[name]};"
        if rules := self._rules:
            tag = (node.tag or "").removeprefix(markup.RENAMED)
            found += rules.get(tag, "")
            for name in (attributes.get("class") or "").split()[:10]:
                found += rules.get(f".{name}", "") + rules.get(f"{tag}.{name}", "")
            found += rules.get(f"#{attributes.get('id')}", "")
        return (found + (attributes.get("style") or ""))[-2000:]
