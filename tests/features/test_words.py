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


@pytest.mark.parametrize(
    "text",
    [
        *("Vеrіfу уоur ассоunt сору", "VΕRΙFΥ YΟUR ΑCCΟUΝΤ CΟΡΥ", "vεrify yօur accounт copy"),
        *("ᴠᴇʀɪꜰʏ ʏᴏᴜʀ ᴀᴄᴄᴏᴜɴᴛ ᴄᴏᴘʏ", "ᴠᴇʀɪғʏ your 🅰🅲🅲🅾🆄🅽🆃 copy"),
        "verify \u202etnuocca ruoy\u202c copy",
    ],
)
def test_a_disguised_word_gives_that_word_and_the_disguise(text):
    for raw, field in (mail(text), "body"), (mail(subject=text), "subject"):
        assert {"verify", "your", "account", "copy"} <= tokens(raw, field)
        assert any(token.startswith("disguise=") for token in tokens(raw, "structure"))


@pytest.mark.parametrize(
    "text",
    [
        *("Он вынес сор а она нет", "Ο καιρός και το νερό", "Отправил SMSку вчера вечером"),
        *("Завтра Мoсква будет ждать", "Слово сор means litter", "ışık və əl", "\u202eשלום"),
    ],
)
def test_real_languages_stay_as_they_are(text):
    assert tokens(mail(text)) == set(text.casefold().strip("\u202e").split())
    assert not any(token.startswith("disguise=") for token in tokens(mail(text), "structure"))


def test_a_disguised_name_in_russian_text():
    assert tokens(mail("Войдите в PаyPаl и уберите сор")) >= {"paypal", "сор"}


def test_blank_padding_takes_no_room():
    assert tokens(mail("\u2800 \u034f\u200c " * 2000 + "Lunch")) == {"lunch"}


def test_half_width_kana():
    assert words.prose("ﾌﾟﾚｾﾞﾝﾄ") == words.prose("プレゼント")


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
