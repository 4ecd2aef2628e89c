"""What a reader sees of an HTML part, and what is hidden from them."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from spamfilter.mail import styles

# Building the tree takes quadratic time and memory on unclosed tags.
MAX_TAGS = 4000
MAX_FORMATTING_TAGS = 300
# Inbox lists show this much hidden text from the top of a mail, and newsletters rely on that.
PREVIEW_CHARACTERS = 250

_BLOCK_TAG = re.compile(
    r"(?i)<(?=/?(?:br|p|div|t[dhr]|table|li|[uod]l|d[dt]|h[1-6r]|blockquote|center|pre|option|section"
    r"|article|header|footer|button|img)\b)"
)
_MAY_HIDE = re.compile(
    r"none|hidden|opacity|transparent|font-size\s*:\s*[0-2]?[.p;\"']|:\s*-\d{3}"
    r"|[\s\"';{]color\s*[:=][\s\"']*(?:#?[ef]|white|rgb)|background|bgcolor"
)
_STYLE_ATTRIBUTES = {
    "color": "color",
    "text": "color",
    "bgcolor": "background-color",
    "background": "background-image",
}


def read(source: str) -> tuple[str, str]:
    """The visible text and the hidden text."""
    if source.count("<") > MAX_TAGS:
        source = "<".join(source.split("<", MAX_TAGS)[:MAX_TAGS])
    tree = LexborHTMLParser(_BLOCK_TAG.sub(" <", source))
    may_hide = _MAY_HIDE.search(source.lower())
    sheet = " ".join(node.text() for node in tree.tags("style")) if may_hide else ""
    tree.strip_tags(["style", "script", "title"])
    if tree.body is None:
        return "", ""
    if not may_hide:
        return tree.body.text(), ""
    return _split_by_visibility(tree.body, styles.simple_rules(sheet) if sheet else {})


def _split_by_visibility(body: LexborNode, rules: dict[str, str]) -> tuple[str, str]:
    visible: list[str] = []
    hidden: list[str] = []
    preview = None
    stack = [(body, styles.PLAIN)]
    while stack:
        node, look = stack.pop()
        text = node.text_content
        if text is None:
            if node.is_element_node:
                if declarations := _declarations(node, rules):
                    look = styles.apply(look, declarations)
                stack += [(child, look) for child in node.iter(include_text=True)][::-1]
        elif text.isspace():
            visible.append(" ")
        elif styles.is_hidden(look):
            hidden.append(text)
        else:
            if preview is None:
                preview = len(hidden)
            visible.append(text)
    opening = " ".join(hidden[:preview])
    if preview is None or sum(map(str.isalnum, opening)) <= PREVIEW_CHARACTERS:
        # Where nothing seems visible, we may have misjudged the style.
        return f"{opening} {''.join(visible)}", "" if preview is None else " ".join(
            hidden[preview:]
        )
    return "".join(visible), " ".join(hidden)


def _declarations(node: LexborNode, rules: dict[str, str]) -> str:
    """The element's style from attributes, the style sheet and `style`, weakest first."""
    attributes = node.attributes
    found = []
    for name, value in attributes.items():
        if name in _STYLE_ATTRIBUTES and value:
            found.append(f"{_STYLE_ATTRIBUTES[name]}:{value}")
        elif name == "hidden":
            found.append("display:none")
    if rules:
        tag = node.tag or ""
        selectors = [tag, f"#{attributes.get('id')}"]
        for name in (attributes.get("class") or "").split()[:10]:
            selectors += [f".{name}", f"{tag}.{name}"]
        found += [rules[selector] for selector in selectors if selector in rules]
    if style := attributes.get("style"):
        found.append(style)
    return ";".join(found)[-2000:]
