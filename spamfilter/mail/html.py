"""Read an HTML part as its reader sees it: the visible text, the hidden text and the links."""

from itertools import islice

from selectolax.lexbor import LexborNode

from spamfilter.mail import links, markup, visibility
from spamfilter.mail.cascade import Budget
from spamfilter.mail.links import MAX_LINKS, Link
from spamfilter.mail.markup import Document

MAX_IMAGES = 10
_MAX_LINK_TEXT = 200
_MAX_LINK_NODES = 50
_MAX_ELEMENTS_TRIED = 500
_URL_ATTRIBUTES = {"a": "href", "area": "href", "form": "action", "img": "src"}
_NON_TEXT = frozenset(("style", "script", "title", "template", "details", "select"))


class HtmlReader:
    """Reads the HTML parts of one message, which share the limits.

    `links` and `images` hold the first distinct links and remote images of the parts read so far.
    """

    def __init__(self) -> None:
        self.links: list[Link] = []
        self.images: list[Link] = []
        self._parser = markup.Parser()
        self._budget = Budget()
        self._links_tried = 0

    def read(self, source: str) -> tuple[str, str]:
        """Return the visible text and the hidden text."""
        document = self._parser.parse(source)
        sheets = _remove_non_text(document)
        body = document.tree.body
        if body is None:
            return "", ""
        hidden = visibility.remove_hidden_text(document, sheets, self._budget)
        self._read_links(document)
        if "rtl" in source or "RTL" in source:
            _mark_reversed_text(document)
        return body.text(), hidden

    def _read_links(self, document: Document) -> None:
        seen = set()
        for node, name, attributes in [e for e in document.elements if e[1] in _URL_ATTRIBUTES]:
            found, limit = (self.images, MAX_IMAGES) if name == "img" else (self.links, MAX_LINKS)
            url = attributes.get(_URL_ATTRIBUTES[name])
            if not url or len(found) >= limit or self._links_tried >= _MAX_ELEMENTS_TRIED:
                continue
            self._links_tried += 1
            text = _link_text(node) if name == "a" else ""
            if text is None or (url, text) in seen:
                continue
            seen.add((url, text))
            if link := links.parse(url, text):
                found.append(link)


def _link_text(link: LexborNode) -> str | None:
    """Return a link's text, or None if it has neither visible text nor a picture to click on."""
    nodes = [*islice(link.traverse(include_text=True), _MAX_LINK_NODES)]
    text = "".join([node.text_content or "" for node in nodes]).strip()[:_MAX_LINK_TEXT]
    if text or len(nodes) == _MAX_LINK_NODES:
        return text
    return "" if any(node.is_element_node and "src" in node.attrs for node in nodes) else None


def _remove_non_text(document: Document) -> list[tuple[str, str]]:
    """Remove code and what the reader would have to unfold, and return the style sheets."""
    sheets = []
    unwanted = []
    for node, name, attributes in [e for e in document.elements if e[1] in _NON_TEXT]:
        if name == "style":
            sheets.append((node.text(), attributes.get("media") or ""))
        if name == "select":
            unwanted += [*node.iter()][1:]
        elif name != "details":
            unwanted += node.iter(include_text=True)  # The element stays, for selectors to see.
        elif "open" not in attributes:
            children = node.iter(include_text=True)
            unwanted += [child for child in children if not (child.tag or "").endswith("summary")]
    for node in unwanted:
        node.decompose()
    return sheets


def _mark_reversed_text(document: Document) -> None:
    """Put Unicode's override marks round text that markup shows from right to left."""
    overriding = "bdo[dir=rtl i],[style*=override i][style*=rtl i],[style*=override i][dir=rtl i]"
    elements = {element.mem_id: element for element in document.select(overriding)}
    for element in [*elements.values()][:_MAX_ELEMENTS_TRIED]:
        text = element.text().replace("\n", " ")
        for child in [*element.iter(include_text=True)]:
            child.decompose()
        element.insert_child(f"\u202e{text}\u202c")
