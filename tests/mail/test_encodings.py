import base64
import codecs
import quopri

import pytest

from tests.mail.invariants import SEPARATOR, check_features, seen, stamped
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


def test_a_stray_byte_spoils_nothing_else():
    assert words(b"Subject: Hello\n\n\xff " + RUSSIAN.encode())[1:] == RUSSIAN.split()


@pytest.mark.parametrize("kind", ["text/plain", "text/plain; charset=iso-8859-1"])
def test_a_japanese_escape_does_not_switch_the_charset(kind):
    assert words(part(b"\x1b$B " + FRENCH.encode("latin-1"), kind))[1:] == FRENCH.split()


@pytest.mark.parametrize(
    "kind",
    [
        "text/plain; x-charset=utf-16; charset=koi8-r",
        "text/plain (not; charset=utf-16); charset=(Cyrillic) koi8-r (too)",
        '(a note) text/plain; note="; charset=utf-16"; CHARSET = "koi8-r"',
        "text/plain charset=koi8-r format=flowed",
        "text/plain; charset*=us-ascii'en'koi8-r",
    ],
)
def test_the_charset_parameter_is_found(kind):
    assert words(part(RUSSIAN.encode("koi8-r"), kind)) == RUSSIAN.split()


@pytest.mark.parametrize(
    "opening",
    [
        b'Content-Type: text/html\n\n<meta charset="koi8-r">',
        b"Content-Type: text/html\n\n<META http-equiv=x content='text/html; charset=koi8-r'>",
        b"Content-Type: text/html; charset=koi8-r\n\n<meta charset=gb2312>",
        b"Subject: =?koi8-r?q?=F0?=\n\n",
    ],
)
def test_text_with_no_label_takes_one_from_near_by(opening):
    assert words(opening + RUSSIAN.encode("koi8-r")) == RUSSIAN.split()


def test_a_subject_cannot_make_the_text_unreadable():
    assert words(b"Subject: =?utf-16?b?SABpAA==?=\n\nCheap watches") == ["Cheap", "watches"]


@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
@pytest.mark.parametrize(
    "save",
    [
        lambda raw, text: text.encode("utf-16"),
        lambda raw, text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda raw, text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda raw, text: text.encode("utf-16-le"),
        lambda raw, text: stamped(SEPARATOR + text.encode("utf-16")),
        lambda raw, text: raw.replace(b"\n", b"\r"),
        lambda raw, text: (SEPARATOR + raw).replace(b"\n", b"\r"),
        lambda raw, text: SEPARATOR + raw.replace(b"\n", b"\r") + b"\n",
        lambda raw, text: raw.replace(b"Subject:", b"Subject :"),
        lambda raw, text: raw.replace(b": ", b"\t: "),
    ],
)
def test_a_message_reads_the_same_however_it_was_saved(save, charset):
    header = f"Subject: Lunch\nContent-Type: text/plain; charset={charset}\nTo: a@example.org\n"
    text = f"{header}\n{FRENCH}\nAna\n"
    raw = text.encode(charset)
    assert seen(save(raw, text)) == seen(raw)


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
        ("base64", b"\n".join(base64.b64encode(f"{w} ".encode()) for w in FRENCH.split())),
        ("base64", b"".join(base64.b64encode(f"{w} ".encode()) for w in FRENCH.split())),
        ("quoted-printable", quopri.encodestring(FRENCH.encode()).replace(b"=\n", b"= \t\n")),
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
