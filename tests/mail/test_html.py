import pytest

from tests.mail.reading import html, words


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


@pytest.mark.parametrize(
    "tag", ["bdo dir=rtl", "p style='unicode-bidi:bidi-override;direction:rtl'"]
)
def test_reversed_text_is_read_as_it_is_shown(tag):
    assert words(html(f"Claim <{tag}>ezirp\n<b>ruoy</b>")) == ["Claim", "your", "prize"]
