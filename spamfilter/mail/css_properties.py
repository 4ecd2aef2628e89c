"""Read the CSS declarations that bear on whether text can be seen.

Each declaration becomes one or more settings. For a property that can shrink, clip or move a
box, the setting is the share of the text's size that is left: 1 for no change and 0 for gone.
"""

from collections.abc import Callable
from functools import partial
from math import cos, hypot, pi, prod
from typing import Any

from spamfilter.mail import css_values
from spamfilter.mail.css_values import FONT_PIXELS, Colour, Token, keyword, number, significant

Settings = dict[str, Any]

CURRENT_COLOUR = "currentcolor"
_PAGE_PIXELS = 800
# A box that is moved this far, in pixels, is off the screen.
_FAR_BACK, _FAR_RIGHT, _FAR_DOWN = -500, 1500, 5000
_SLIVER_PIXELS = 4  # No text can be read in a box that is this narrow or low.
_SIDES = ("top", "right", "bottom", "left")
_DISPLAYS = (
    *("block", "inline", "flex", "grid", "table", "list-item", "contents", "flow", "-webkit-"),
)
_FONT_SIZES = {
    "xx-small": 9,
    "x-small": 10,
    "small": 13,
    "medium": FONT_PIXELS,
    "large": 18,
    "x-large": 24,
    "xx-large": 32,
    "xxx-large": 48,
    "initial": FONT_PIXELS,
}
_RADIANS_PER_UNIT = {"deg": pi / 180, "grad": pi / 200, "rad": 1, "turn": 2 * pi}


def read(name: str, tokens: list[Token]) -> Settings:
    """Return what a declaration sets. A browser ignores an invalid one, so that sets nothing."""
    tokens = significant(tokens)
    if not tokens or name not in PROPERTIES:
        return {}
    word = keyword(tokens[0])
    if word in ("inherit", "unset", "revert") or (word == "initial" and name not in _INHERITED):
        return dict.fromkeys(_SETTINGS.get(name, (name,)))
    value = PROPERTIES[name](tokens)
    if value is None:
        return {}
    return value if isinstance(value, dict) else dict.fromkeys(_SETTINGS.get(name, (name,)), value)


def _colour(tokens: list[Token]) -> Colour | str | None:
    if len(tokens) > 1:
        return None
    if keyword(tokens[0]) == "initial":
        return Colour(0, 0, 0)
    if keyword(tokens[0]) == CURRENT_COLOUR:
        return CURRENT_COLOUR
    if found := css_values.colour(tokens[0]):
        return found
    # In a page without a doctype, as most mail is, the `#` may be left out.
    digits = tokens[0].serialize()
    if len(digits) in (3, 6) and not digits.strip("0123456789abcdefABCDEF"):
        whole = digits if len(digits) == 6 else "".join(2 * digit for digit in digits)
        return Colour(*(channel / 255 for channel in bytes.fromhex(whole)))
    return None


def _picture(tokens: list[Token]) -> Colour | bool:
    """Tell whether a background has a picture, or its colour if it is a gradient of just one."""
    for token in tokens:
        name = token.lower_name if token.type == "function" else token.type
        if name.endswith("gradient"):
            stops = {stop for part in token.arguments if (stop := css_values.colour(part))}
            return stops.pop() if len(stops) == 1 else True
        if name == "url" or name.endswith("image-set"):
            return True
    return False


def _background(tokens: list[Token]) -> Settings:
    colours = [found for token in tokens if (found := _colour([token]))]
    return {
        "background-color": colours[-1] if colours else None,
        "background-image": _picture(tokens),
    }


def _font_size(tokens: list[Token]) -> tuple[float, float] | None:
    """Return a size as a number of pixels plus a multiple of the parent's size."""
    word = keyword(tokens[0])
    if word in _FONT_SIZES:
        return _FONT_SIZES[word], 0
    if word in ("smaller", "larger"):
        return 0, 1.2 if word == "larger" else 1 / 1.2
    pixels, usual = number(tokens[0], 0, 0), number(tokens[0], FONT_PIXELS)
    if pixels is None or usual is None or len(tokens) > 1:
        return None
    if usual < 0 and tokens[0].type != "function":
        return None
    return pixels, (usual - pixels) / FONT_PIXELS


def _font(tokens: list[Token]) -> Settings | None:
    for at, token in enumerate(tokens):
        is_weight = token.type == "number" and token.value >= 100
        if not is_weight and (size := _font_size([token])):
            rest = tokens[at + 1 :]
            has_height = len(rest) > 1 and rest[0] == "/"
            return {"font-size": size, "line-height": _line_height(rest[1:]) if has_height else 1}
    return None


def _line_height(tokens: list[Token]) -> float:
    height = number(tokens[0], FONT_PIXELS)
    is_multiple = tokens[0].type == "number"
    return float(height is None or height * (FONT_PIXELS if is_multiple else 1) > 2)


def _display(tokens: list[Token]) -> float | None:
    word = keyword(tokens[0])
    if word in ("none", "table-column", "table-column-group"):
        return 0 if len(tokens) == 1 else None
    return 1 if word.startswith(_DISPLAYS) else None


def _choice(no: tuple[str, ...], yes: tuple[str, ...], tokens: list[Token]) -> float | None:
    word = keyword(tokens[0])
    return 0 if word in no else 1 if word in yes else None


def _share(tokens: list[Token]) -> float | None:
    value = number(tokens[0])
    return None if value is None else min(1, max(0, value))


def _zoom(tokens: list[Token]) -> float:
    return abs(number(tokens[0]) or 1)  # A zoom of 0 means none.


def _extent(tokens: list[Token]) -> float:
    pixels = number(tokens[0], _PAGE_PIXELS)
    return float(pixels is None or not 0 <= pixels <= _SLIVER_PIXELS)


def _offset(side: str, tokens: list[Token]) -> float:
    pixels = number(tokens[0], _PAGE_PIXELS) or 0
    return _on_screen(side in ("left", "right"), pixels if side in ("left", "top") else -pixels)


def _on_screen(is_sideways: bool, pixels: float) -> float:
    return float(_FAR_BACK < pixels < (_FAR_RIGHT if is_sideways else _FAR_DOWN))


def _offsets(prefix: str, sides: tuple[str, ...], tokens: list[Token]) -> Settings:
    """Read a shorthand that gives one to four sides, clockwise from the top."""
    places = [(0, 0, 0, 0), (0, 1, 0, 1), (0, 1, 2, 1), (0, 1, 2, 3)][min(len(tokens), 4) - 1]
    written = dict(zip(_SIDES, places, strict=True))
    return {prefix + side: _offset(side, [tokens[written[side]]]) for side in sides}


def _indent(tokens: list[Token]) -> float:
    return float(_FAR_BACK < (number(tokens[0], _PAGE_PIXELS) or 0) < _PAGE_PIXELS)


def _letter_spacing(tokens: list[Token]) -> float:
    return float((number(tokens[0]) or 0) > -0.4 * FONT_PIXELS)


def _functions(tokens: list[Token]) -> float:
    """Return what is left by a list of transforms, filters or clipping shapes."""
    calls = [token for token in tokens if token.type == "function"]
    return prod(_function(call.lower_name, significant(call.arguments)) for call in calls)


def _function(name: str, arguments: list[Token]) -> float:
    whole = 1 if name.startswith(("scale", "opacity")) else _PAGE_PIXELS
    values = [value for token in arguments if (value := number(token, whole)) is not None]
    if name in ("rotatex", "rotatey") and arguments and arguments[0].type == "dimension":
        angle = arguments[0].value * _RADIANS_PER_UNIT.get(arguments[0].lower_unit, 0)
        return abs(cos(angle))
    if not values:
        return 1
    if name in ("scale", "scalex", "scaley", "scale3d", "opacity"):
        return min(map(abs, values[:2]))
    if name in ("translate", "translatex", "translatey", "translate3d"):
        right, down = (0, values[0]) if name == "translatey" else [*values, 0][:2]
        return _on_screen(True, right) * _on_screen(False, down)
    if name == "matrix" and len(values) == 6:
        a, b, c, d, right, down = values
        return min(hypot(a, b), hypot(c, d)) * _on_screen(True, right) * _on_screen(False, down)
    if name == "rect" and len(values) == 4:
        top, right, bottom, left = values
        return float(min(bottom - top, right - left) > _SLIVER_PIXELS)
    if name == "inset":
        top, right, bottom, left = (values * 4)[:4]
        return float(max(top + bottom, left + right) < _PAGE_PIXELS)
    if name in ("circle", "ellipse"):
        return float(keyword(arguments[0]) != "" or values[0] > _SLIVER_PIXELS)
    if name == "polygon":
        return float(len(set(values[::2])) > 1 and len(set(values[1::2])) > 1)
    return float(name != "blur" or values[0] < _SLIVER_PIXELS)


_overflow = partial(_choice, ("visible",), ("hidden", "clip", "auto", "scroll"))
PROPERTIES: dict[str, Callable[[list[Token]], Any]] = {
    **dict.fromkeys(("color", "-webkit-text-fill-color", "background-color"), _colour),
    "background": _background,
    "background-image": _picture,
    "font": _font,
    "font-size": _font_size,
    "line-height": _line_height,
    "display": _display,
    "visibility": partial(_choice, ("hidden", "collapse"), ("visible", "initial")),
    "content-visibility": partial(_choice, ("hidden",), ("visible", "auto")),
    "position": partial(_choice, ("static", "sticky"), ("absolute", "fixed", "relative")),
    **dict.fromkeys(("overflow", "overflow-x", "overflow-y"), _overflow),
    **dict.fromkeys(("width", "max-width", "height", "max-height"), _extent),
    "opacity": _share,
    "zoom": _zoom,
    "text-indent": _indent,
    "letter-spacing": _letter_spacing,
    **{side: partial(_offset, side) for side in _SIDES},
    "inset": partial(_offsets, "", _SIDES),
    **{f"margin-{side}": partial(_offset, side) for side in ("top", "left")},
    "margin": partial(_offsets, "margin-", ("top", "left")),
    **dict.fromkeys(("transform", "-webkit-transform", "filter", "clip", "clip-path"), _functions),
    **{name: partial(_function, name) for name in ("scale", "translate")},
}
# The properties that set something other than their own name.
_SETTINGS = {
    "background": ("background-color", "background-image"),
    "font": ("font-size", "line-height"),
    "overflow-x": ("overflow",),
    "overflow-y": ("overflow",),
    "-webkit-transform": ("transform",),
}
_INHERITED = ("color", "font-size", "line-height", "visibility")
