import base64
import codecs
import quopri

import pytest

from tests.mail.invariants import check_features
from tests.mail.reading import message, part, tokens, words

RUSSIAN = "Привет из Москвы"
JAPANESE = "会議は明日です"
FRENCH = "Le café ouvre à midi près du marché, et nous y déjeunerons tous ensemble demain"
BASE64 = base64.encodebytes(FRENCH.encode())


@pytest.mark.parametrize(
    ("text", "label", "codec"),
    [
        (RUSSIAN, "koi8-r", "koi8-r"),
        (RUSSIAN, "cp-1251", "cp1251"),
        (RUSSIAN, '"Windows_1251"', "cp1251"),
        (RUSSIAN, "utf-7", "utf-7"),
        (RUSSIAN, "utf-16", "utf-16"),
        (RUSSIAN, "us-ascii", "utf-8"),
        (RUSSIAN, "unknown-8bit", "utf-8"),
        (FRENCH, "unknown-8bit", "latin-1"),
        (FRENCH, "ISO-8859-1", "latin-1"),
        (FRENCH, "rot13", "utf-8"),
        ("내일 회의", "ks_c_5601-1987", "cp949"),
        ("明天开会", "gb2312", "gbk"),
        (JAPANESE, "ISO-2022-JP", "iso2022_jp"),
        (JAPANESE, "ISO-2022-JP-2", "iso2022_jp_2"),
        (JAPANESE, "Shift_JIS", "shift_jis"),
    ],
)
def test_declared_charsets(text, label, codec):
    assert words(part(text.encode(codec), f"text/plain; charset={label}")) == text.split()


@pytest.mark.parametrize(
    ("text", "codec"),
    [(RUSSIAN, "utf-8"), (RUSSIAN, "utf-8-sig"), (FRENCH, "cp1252")],
)
def test_undeclared_charsets(text, codec):
    assert words(b"Subject: Hello\n\n" + text.encode(codec)) == text.split()


def test_a_byte_order_mark_before_the_header():
    assert message(codecs.BOM_UTF8 + b"Subject: Hello\n\nthere").subject == "Hello"


@pytest.mark.parametrize(
    "subject",
    [
        b"=?utf-8?B?" + base64.b64encode(RUSSIAN.encode()) + b"?=",
        b"=?KOI8-R*ru?q?" + quopri.encodestring(RUSSIAN.encode("koi8-r"), header=True) + b"?=",
        b"=?utf-8?q?=D0?=\n =?utf-8?b?" + base64.b64encode(RUSSIAN.encode()[1:]) + b"?=",
        RUSSIAN.encode(),
        RUSSIAN.encode("cp1251"),
    ],
)
def test_encoded_words_and_raw_headers(subject):
    raw = b"Subject: " + subject + b"\n" + part("Hello", "text/plain; charset=cp1251")
    assert message(raw).subject == RUSSIAN


@pytest.mark.parametrize(
    "other",
    [b"X-Note: caf\xe9", b"X-Note: \x1b$B", b"X-Note: \xff\nContent-Type: a; charset=utf-16"],
)
def test_one_field_does_not_spoil_another(other):
    assert message(other + f"\nSubject: {RUSSIAN}\n\nHello".encode()).subject == RUSSIAN


@pytest.mark.parametrize("newlines", [(b"\n", -1), (b"\r\n", -1), (b"\r\n", 2)])
@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("base64", BASE64),
        ("BASE64", BASE64.replace(b"\n", b"")),
        ("base64", BASE64.replace(b"=", b"")),
        ("base64", BASE64[:8] + b"\n.....\n" + BASE64[8:]),
        ("base64", BASE64.replace(b"\n", b"\n\n ")),
        ("base64", BASE64 + b"-- \nTo leave this list, write to us\n"),
        ("base64", BASE64.replace(b"=", b"") + b"_____\nThe garden list\n"),
        ("Quoted-Printable", quopri.encodestring(FRENCH.encode())),
    ],
)
def test_transfer_encodings_and_line_endings(encoding, body, newlines):
    assert words(part(body, encoding=encoding).replace(b"\n", *newlines)) == FRENCH.split()


def test_a_word_after_base64_padding_is_not_decoded():
    assert words(part(b"SGVsbG8=\nFooter\n", encoding="base64")) == ["Hello"]


def test_an_escape_that_breaks_the_codec():
    raw = part(b"Hello \x1b.J\x1bN!", "text/plain; charset=iso-2022-jp-2")
    assert "hello" in tokens(raw)


@pytest.mark.parametrize(
    "raw",
    [
        b"Subject: a=?utf-7?q?+2AA-?=b\n\nHello",
        b"X-Note: \xc2\x9b31m \xe2\x80\xa8\n\nHello",
        b"Content-Type: text/plain; charset=utf-7\nX-Note: \xff+2AA-\n\n+2AA-",
    ],
)
def test_surrogates_and_controls_reach_no_token(raw):
    check_features(raw)
