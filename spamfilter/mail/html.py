"""Read an HTML part as its reader sees it: the visible text, the hidden text and the links."""

import re

from selectolax.lexbor import LexborNode

from spamfilter.mail import links, markup, visibility
from spamfilter.mail.cascade import Budget
from spamfilter.mail.links import Link
from spamfilter.mail.markup import Document
from spamfilter.mail.visibility import HiddenText

# Inbox lists show this much hidden text from the top of a mail, and newsletters rely on that.
PREVIEW_CHARACTERS = 300
MAX_IMAGES = 10
_MAX_LINK_TEXT = 200
_MAX_ELEMENTS_TRIED = 500
# Newsletters pad their preview line with these, to keep other text out of the inbox list.
_BLANKS = r"[\s\xad\u034f\u115f\u1160\u180e\u200b-\u200f\u2060-\u2064\u2800\u3164\ufeff\uffa0]+"


class HtmlReader:
    """Reads the HTML parts of one message, which share the limits.

    `links` and `images` hold the first distinct links and remote images of the parts read so far.
    """

    def __init__(self) -> None:
        self.links: list[Link] = []
        self.images: list[Link] = []
        self._parser = markup.Parser()
        self._budget = Budget()

    def read(self, source: str) -> tuple[str, str]:
        """Return the visible text and the hidden text."""
        document = self._parser.parse(source)
        sheets = _remove_non_text(document)
        body = document.tree.body
        if body is None:
            return "", ""
        hidden = visibility.hidden_text(document, sheets, self._budget)
        for key in _preview_line(body, hidden):
            line = hidden.pop(key).node
            line.replace_with(re.sub(_BLANKS, " ", line.text()))
        texts = [text.node.text_content or "" for text in hidden.values()]
        for text in hidden.values():
            text.node.replace_with(" " if text.leaves_gap else "")
        if "rtl" in source or "RTL" in source:
            _mark_reversed_text(document)
        self._read_links(document, has_hidden_text=bool(hidden))
        # Dots and blanks are hidden to space a layout, which is no sign of anything.
        words = [text for text in texts if re.search(r"[^\W_]", re.sub(_BLANKS, "", text))]
        return body.text(), " ".join(words)

    def _read_links(self, document: Document, has_hidden_text: bool) -> None:
        seen = set()
        for element in document.select("a[href],area[href],form[action]")[:_MAX_ELEMENTS_TRIED]:
            if len(self.links) >= links.MAX_LINKS:
                break
            attributes = element.attrs
            is_form = "href" not in attributes
            url = attributes.sget("action" if is_form else "href")
            text = "" if is_form else element.text().strip()[:_MAX_LINK_TEXT]
            if not text and has_hidden_text and _is_emptied(document, element):
                continue
            if (url, text) not in seen:
                seen.add((url, text))
                if link := links.parse(url, text):
                    self.links.append(link)
        urls = dict.fromkeys(image.attrs.sget("src") for image in document.select("img[src]"))
        room = MAX_IMAGES - len(self.images)
        self.images += [link for url in [*urls][:room] if (link := links.parse(url))]


def _is_emptied(document: Document, element: LexborNode) -> bool:
    """Return whether a link without text has no picture to click on either."""
    return document.name(element) == "a" and not element.css_matches("[src]")


def _remove_non_text(document: Document) -> list[tuple[str, str]]:
    """Remove code and what the reader would have to unfold, and return the style sheets."""
    sheets = []
    unwanted = []
    for element in document.select("style,script,title,template,details,select"):
        name = document.name(element)
        if name == "style":
            sheets.append((element.text(), element.attrs.sget("media")))
        if name == "select":
            unwanted += [*element.iter()][1:]
        elif name != "details":
            unwanted.append(element)
        elif "open" not in element.attrs:
            children = element.iter(include_text=True)
            unwanted += [child for child in children if document.name(child) != "summary"]
    for node in unwanted:
        node.decompose(recursive=False)
    return sheets


def _mark_reversed_text(document: Document) -> None:
    """Put Unicode's override marks round text that markup shows from right to left."""
    overriding = "bdo[dir=rtl i],[style*=override i][style*=rtl i],[style*=override i][dir=rtl i]"
    elements = {element.mem_id: element for element in document.select(overriding)}
    for element in [*elements.values()][:_MAX_ELEMENTS_TRIED]:
        text = element.text().replace("\n", " ")
        for child in [*element.iter(include_text=True)]:
            child.decompose(recursive=False)
        element.insert_child(f"\u202e{text}\u202c")


def _preview_line(body: LexborNode, hidden: dict[int, HiddenText]) -> list[int]:
    """Return the ids of the hidden nodes that make a short line before all visible text."""
    found = []
    length = 0
    for node in body.traverse(include_text=True) if hidden else ():
        text = node.text_content
        if text and not text.isspace() and (text := re.sub(_BLANKS, "", text)):
            if node.mem_id not in hidden:
                break
            length += len(text)
            if length > PREVIEW_CHARACTERS:
                return []
            found.append(node.mem_id)
    return found
