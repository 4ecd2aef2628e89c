import pytest

from tests.mail.reading import html, message, tokens, words
from tests.support import CORPUS

HAM_WORDS = "meeting agenda notes thanks library dinner review garden minutes draft " * 50
OFFER = (
    "<p>URGENT! You have won $1,000,000. Claim your prize now: send your bank account and a small"
    " fee today! Click here, limited offer, 100% guaranteed!</p>"
)
HIDING = [
    '<div style="display:none">{}</div>',
    '<div style="DISPLAY : none !important"><p><b>{}</b></p></div>',
    "<div hidden>{}</div>",
    "<font color=white>{}</font>",
    '<p style="color:rgb(254, 254, 254)">{}</p>',
    '<table bgcolor="#000000"><tr><td style="color:#111">{}</td></tr></table>',
    '<p style="font-size:0"><span style="font-size:2em">{}</span></p>',
    '<p style="color:#fff"><span style="color:inherit">{}</span></p>',
    '<p style="visibility:hidden">{}</p>',
    '<p style="opacity:0">{}</p>',
    '<p style="max-height:0;overflow:hidden">{}</p>',
    '<p style="position:absolute;left:-9999px">{}</p>',
    "<style>.a{{display:none}}</style><p class=a>{}</p>",
    "<style>"
    + "".join(f".a{n}{{{{opacity:0}}}}" for n in range(99))
    + "</style><p class=a98>{}</p>",
    "<style>i.a{{display:none}}</style>" + "<p></p>" * 500 + "<i class=a>{}</i>",
]


@pytest.mark.parametrize(
    "source",
    [
        "<html><body><p>Café at noon</p></body></html>",
        "Caf&eacute;&nbsp;&#97;t&#x20;noon",
        "C<b>af</b>é a<!-- x -->t no<span></span><unknown>on",
        "<table><tr><td>Café</td><td>at</td></tr></table>noon",
        "Café<br>at<div>noon</div>",
        "Ca&shy;fé a&zwnj;t noon",
        "<title>Menu</title><script>var a = '<p>'</script>Café at noon",
        "<style>" + "td.a { padding: 0 }\n" * 20_000 + "</style>Café at noon",
    ],
    ids=range(8),
)
def test_markup_leaves_the_words_whole(source):
    assert words(html(source)) == ["Café", "at", "noon"]


def test_html_is_recognised_only_where_it_is_not_declared_plain():
    assert words(b"Subject: Hello\n\n<html><b>Lunch</b>") == ["Lunch"]
    assert words(b"Content-Type: text/plain\n\n<html>") == ["<html>"]
    assert words(b"Subject: Hello\n\n<html><script>") == ["<html><script>"]


@pytest.mark.parametrize("hiding", HIDING, ids=range(len(HIDING)))
def test_hidden_words_are_evidence_and_not_text(hiding):
    for source in (OFFER + hiding.format(HAM_WORDS), hiding.format(HAM_WORDS) + OFFER):
        assert tokens(html(source)) == tokens(html(OFFER))
        assert "hidden=much" in tokens(html(source), "structure")


@pytest.mark.parametrize("hiding", [HIDING[0], HIDING[3]])
def test_spam_with_hidden_ham_words_is_still_spam(spam_filter, hiding):
    header = b"From: Prize Office <win@prizes.example>\nSubject: YOU HAVE WON! Claim now\n"
    assert spam_filter.classify(header + html(OFFER + hiding.format(HAM_WORDS))).verdict == "spam"


@pytest.mark.parametrize(
    "source",
    [
        '<table><td style="font-size:0px"><div style="font-size:14px">Read on</div></table>',
        '<div style="font-size:0"><div><p style="font:14px/20px Arial">Read on</p></div></div>',
        '<div style="font-size:0"><font size=3>Read on</font></div>',
        '<style>.a{font-size:1rem}</style><div style="font-size:0"><p class=a>Read on</p></div>',
        '<table><td bgcolor="#414141"><a href="#" style="color:#fff">Read on</a></table>',
        '<a href="#" style="background:#0a66c2;color:white">Read on</a>',
        '<a href="#" style="background:linear-gradient(red, blue);color:#fff">Read on</a>',
        '<div style="background-color:#000"><div><p style="color:#eee">Read on</p></div></div>',
        '<div style="background-color:#000"><a href="#">Read on</a></div>',
        '<table background="sky.jpg"><td style="color:#fff">Read on</table>',
        '<style>.dark{background:#111}</style><div class=dark><p style="color:#fff">Read on</div>',
        '<style>.foot td{background:#111}</style><table class=foot><td style="color:#fff">Read on',
        '<style>.dark > p{color:#fff}</style><div class=dark style="background:#000"><p>Read on',
        "<style>@media (prefers-color-scheme:dark){p{color:#fff}}</style><p>Read on</p>",
        "<style>@media (max-width:480px){.wide{display:none}}</style><p class=wide>Read on</p>",
        '<!--[if mso]><table><td><![endif]--><p style="line-height:0;overflow:hidden">Read on</p>',
    ],
)
def test_the_ways_of_newsletters_hide_nothing(source):
    read = message(html(f"<p>News</p>{source}"))
    assert (read.text.split(), read.hidden_text) == (["News", "Read", "on"], "")


def test_a_preview_line_is_visible():
    style = "display:none;font-size:1px;color:#fff;max-height:0;opacity:0;overflow:hidden"
    padding = "&#847;&zwnj;&nbsp;&#8199;&shy;" * 150
    read = message(html(f'<div style="{style}">New in May</div><div hidden>{padding}</div>Read on'))
    assert (read.text.split(), read.hidden_text) == (["New", "in", "May", "Read", "on"], "")


def test_no_ham_in_the_corpus_hides_text():
    assert [p.name for p in CORPUS.glob("ham/*") if message(p.read_bytes()).hidden_text] == []
