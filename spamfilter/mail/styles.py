"""Just enough CSS to tell whether a reader can see a piece of text."""

import re
from functools import lru_cache

_NAMED_COLOURS = {"white": "ffffff", "black": "000000", "red": "ff0000", "blue": "0000ff"}
_SIMPLE_SELECTOR = re.compile(r"(?:[a-z][a-z0-9]*+)?(?:[.#][A-Za-z_][\w-]*+)?(?<=.)", re.ASCII)
_PIXELS_PER_UNIT = {"em": 16.0, "rem": 16.0, "%": 0.16, "pt": 1.33}
_SMALLEST_LEGIBLE_PIXELS = 3
_SMALLEST_CONTRAST = 24  # Of 255, in the channel that differs most.
UNKNOWN = "unknown"  # A colour that we cannot read, or a picture: assume that text shows on it.

# What an element hands down to its text: (removed, invisible, tiny, colour, background).
Look = tuple[bool, bool, bool, str, str]
PLAIN: Look = (False, False, False, "000000", "ffffff")


@lru_cache(maxsize=8)
def simple_rules(sheet: str) -> dict[str, str]:
    """Declarations by selector, for selectors such as `td`, `.note` and `#top`."""
    sheet = re.sub(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->", "", sheet)
    rules: dict[str, str] = {}
    depth = 0
    selectors = ""
    for text, brace in re.findall(r"([^{}]*+)([{}]|\Z)", sheet):
        if brace == "{":
            # Rules inside @media hold only on some screens.
            selectors = text if depth == 0 else ""
            depth += 1
        elif brace:
            for selector in selectors.split(",")[:20]:
                *context, name = selector.replace(">", " ").split() or [""]
                if _SIMPLE_SELECTOR.fullmatch(name):
                    style = _doubts(text) if context else text
                    rules[name] = f"{rules.get(name, '')}{style};"[-1000:]
            selectors = ""
            depth = max(0, depth - 1)
    return rules


def _doubts(declarations: str) -> str:
    """A rule such as `.footer td` may or may not apply, so what it sets is unknown."""
    names = ("color", "background", "font-size")
    return ";".join(f"{name}:{UNKNOWN}" for name in names if name in declarations)


@lru_cache(maxsize=2048)
def apply(look: Look, declarations: str) -> Look:
    removed, invisible, tiny, colour, background = look
    style = dict(re.findall(r"(?<![a-z-])([a-z-]++)\s*+:\s*+([^;!]*+)", declarations.lower()))
    clipped = "hidden" in style.get("overflow", "") and any(
        _number(style.get(side, "")) == 0 for side in ("height", "max-height", "width")
    )
    off_screen = any(_number(style.get(side, "")) <= -999 for side in ("left", "text-indent"))
    transparent = _number(style.get("opacity", "")) < 0.1
    removed = removed or "none" in style.get("display", "") or clipped or off_screen or transparent
    if "visibility" in style:
        invisible = "hidden" in style["visibility"]
    if "font-size" in style:
        unit = style["font-size"].strip().lstrip("0123456789.")
        pixels = _number(style["font-size"]) * _PIXELS_PER_UNIT.get(unit, 1.0)
        tiny = pixels < _SMALLEST_LEGIBLE_PIXELS or (tiny and unit in ("em", "%"))
    elif "font" in style:
        tiny = False
    if style.get("color", "inherit").strip() != "inherit":
        colour = _colour(style["color"])
    for name in ("background-color", "background", "background-image"):
        if style.get(name, "none").strip() not in ("none", "transparent", "inherit"):
            background = _colour(style[name])
    return removed, invisible, tiny, colour, background


@lru_cache(maxsize=2048)
def hides(declarations: str) -> bool:
    """Whether this style alone would hide text on a plain page."""
    return is_hidden(apply(PLAIN, declarations))


@lru_cache(maxsize=256)
def is_hidden(look: Look) -> bool:
    removed, invisible, tiny, colour, background = look
    if removed or invisible or tiny or colour == "transparent":
        return True
    if UNKNOWN in (colour, background):
        return False
    channels = zip(bytes.fromhex(colour), bytes.fromhex(background), strict=True)
    return max(abs(ink - paper) for ink, paper in channels) < _SMALLEST_CONTRAST


def _number(value: str) -> float:
    """NaN, which fails every comparison, where there is none."""
    found = re.match(r"-?(?:[0-9]*\.)?[0-9]+", value) if value else None
    return float(found[0] if found else "nan")


def _colour(value: str) -> str:
    value = value.strip()
    if value == "transparent":
        return value
    digits = _NAMED_COLOURS.get(value, value.removeprefix("#"))
    if len(digits) in (3, 6) and not digits.strip("0123456789abcdef"):
        return digits if len(digits) == 6 else "".join(2 * digit for digit in digits)
    if value.startswith("rgb(") and len(channels := re.findall("[0-9]{1,3}", value)) == 3:
        return "".join(f"{min(int(channel), 255):02x}" for channel in channels)
    return UNKNOWN
