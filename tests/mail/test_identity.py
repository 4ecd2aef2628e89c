import pytest

from tests.mail.invariants import SEPARATOR, seen, stamped
from tests.mail.reading import identity, message
from tests.support import SAMPLES, mail

ORIGINAL = mail("Lunch at noon?\nFrom here it is a short walk.", "Café")
ADDED_FIELDS = [
    *(b"Status: RO", b"X-Keywords: $Junk", b"X-UID: 7", b"X-TUID: abc", b"Content-Length: 45"),
    *(b"X-Mozilla-Status: 0001", b"X-Mozilla-Keys:     ", b"X-Spam-Flag: YES"),
    *(b"X-Spam-Report: caf\xe9\n\t* 2.0 RULE", b"X-Rspamd-Score: 9", b"X-Bogosity: Spam"),
    b"x-spamfilter: ham",
]
TAGS = [b"***SPAM*** ", b"[SPAM] ", b"*****SPAM***** ", b"{Spam?} ", b"[SPAM 7.1] "]


@pytest.mark.parametrize(
    "copy",
    [
        *(field + b"\n" + ORIGINAL for field in ADDED_FIELDS),
        *(ORIGINAL.replace(b"\n\n", b"\n" + field + b"\n\n") for field in ADDED_FIELDS),
        *(ORIGINAL.replace(b"Subject: ", b"Subject: " + tag) for tag in TAGS),
        SEPARATOR + ORIGINAL.replace(b"\nFrom ", b"\n>From ") + b"\n",
        ORIGINAL.replace(b"\n", b"\r\n"),
        stamped(SEPARATOR + ORIGINAL.replace(b"\n", b"\r\n")),
    ],
)
def test_a_copy_has_the_same_identity_and_score(spam_filter, copy):
    assert identity(copy) == identity(ORIGINAL)
    assert seen(copy) == seen(ORIGINAL)
    assert spam_filter.classify(copy).log_odds == spam_filter.classify(ORIGINAL).log_odds


@pytest.mark.parametrize(
    "raw",
    [
        (SAMPLES / "spam.eml").read_bytes(),
        b"Dear Ben,\nNote: no header here\n",
        b"  Indented text\nand more\n",
        b"\n" + ORIGINAL,
        b"\xef\xbb\xbf" + ORIGINAL,
    ],
)
def test_our_header_changes_nothing_even_on_irregular_mail(raw):
    assert identity(stamped(raw)) == identity(raw)
    assert seen(stamped(raw)) == seen(raw)


@pytest.mark.parametrize("headers", ["Message-ID: <1@example.org>\n", ""])
def test_different_bodies_are_different_mails(headers):
    assert identity(mail("one", headers=headers)) != identity(mail("two", headers=headers))


def test_a_subject_about_spam_is_no_tag():
    assert message(mail(subject="[spam-users] Less spam")).subject == "[spam-users] Less spam"
