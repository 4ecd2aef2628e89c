"""Text from bytes, by the charset labels that mail really carries."""

import codecs
from functools import cache, lru_cache

import webencodings

# Mail uses these; browsers, whose table `webencodings` holds, do not.
_MAIL_ONLY = {
    "cp437": "cp437",
    "cp850": "cp850",
    "cp932": "cp932",
    "cp936": "gb18030",
    "cp949": "cp949",
    "cp950": "cp950",
    "hzgb2312": "hz",
    "iso2022jp2": "iso2022_jp_1",  # The codec for 2 can raise, even when told to ignore errors.
    "iso2022kr": "iso2022_kr",
    "unicode11utf7": "utf-7",
    "utf32": "utf-32",
    "utf7": "utf-7",
}
_WESTERN = "cp1252"
_MAX_LABEL = 40
_JAPANESE_ESCAPE = b"\x1b$B"


def decode(data: bytes, label: str = "") -> str:
    """Never raises. Senders write ASCII or Latin-1 on anything, so those count as no label."""
    codec = _codec(label[:_MAX_LABEL])
    if codec == _WESTERN:
        return decode_unlabelled(data)
    if codec.startswith("utf-16") and data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
        codec = "utf-16"
    text = data.decode(codec, "ignore")
    # UTF-7 can spell half of a surrogate pair, which is no character.
    return text.encode(errors="ignore").decode() if codec == "utf-7" else text


def decode_unlabelled(data: bytes, likely_label: str = "") -> str:
    """Read valid UTF-8 as such, and anything else in the likely charset."""
    if _JAPANESE_ESCAPE in data:
        return data.decode("iso2022_jp", "ignore")
    try:
        return data.decode()
    except UnicodeDecodeError:
        codec = _codec(likely_label[:_MAX_LABEL])
        # A header is never in UTF-16 or UTF-7, whatever the body is in.
        is_unfit = codec.startswith(("utf-16", "utf-32", "utf-7"))
        return data.decode(_WESTERN if is_unfit else codec, "ignore")


@lru_cache(maxsize=256)
def _codec(label: str) -> str:
    if not label:
        return _WESTERN
    key = _squeezed(label)
    if key in _MAIL_ONLY:
        return _MAIL_ONLY[key]
    encoding = webencodings.lookup(label) or webencodings.lookup(_squeezed_labels().get(key, ""))
    if encoding is None or encoding.name in ("replacement", "x-user-defined"):
        return _WESTERN
    return str(encoding.codec_info.name)


@cache
def _squeezed_labels() -> dict[str, str]:
    return {_squeezed(label): label for label in webencodings.LABELS}


def _squeezed(label: str) -> str:
    """`cp-1251` and `CP_1251` are both `cp1251`."""
    return "".join(filter(str.isalnum, label.lower()))
