import pytest

from spamfilter.features import words
from tests.mail.reading import tokens
from tests.support import mail


@pytest.mark.parametrize(
    "text",
    [
        *(
            "FREE Money",
            "ＦＲＥＥ　ｍｏｎｅｙ",
            "𝐅𝐫𝐞𝐞 𝓶𝓸𝓷𝓮𝔂",
            "Ⓕⓡⓔⓔ money",
            "f\u0332r\u0332ee money",
        ),
        *(
            "fr\u200bee mo\xadney",
            "f\u2060r\ufeffee m\u202eyeno",
            "fr\ufe00ee mo\U000e0041n\u3164ey",
        ),
    ],
)
def test_every_way_of_writing_a_word_gives_the_same_token(text):
    assert tokens(mail(text)) == {"free", "money"}
    assert tokens(mail(subject=text), "subject") == {"free", "money", "^ free", "free money"}


def test_capitals_and_accents_beyond_ascii():
    assert words.prose("ПРИВЕТ Straße CAFE\u0301") == ["привет", "strasse", "café"]


@pytest.mark.parametrize(
    ("text", "word"), [("今天免费领取", "免费"), ("今なら無料です", "無料"), ("รับเงินฟรีวันนี้", "ฟร")]
)
def test_scripts_without_spaces_give_pairs_of_characters(text, word):
    assert word in tokens(mail(text))
    assert max(map(len, tokens(mail(text)))) == 2


def test_marks_are_tokens_and_numbers_keep_only_their_form():
    assert words.prose("Don’t pay $19.95!") == ["don't", "pay", "$", "00", ".", "00", "!"]


@pytest.mark.parametrize("letter", "xж")
def test_a_long_word_is_cut(letter):
    assert tokens(mail(letter * 32_768)) == {letter * words.MAX_WORD_LENGTH}
