from hashlib import sha256

import pytest
import webencodings

from tests.mail.invariants import SEPARATOR, seen, stamped
from tests.mail.reading import identity, message
from tests.mail.specimens import SPECIMENS
from tests.support import SAMPLES, mail

ORIGINAL = mail("Lunch at noon?\nFrom here it is a short walk.", "Café")
ADDED_FIELDS = [
    *(b"Status: RO", b"X-Keywords: $Junk", b"X-UID: 7", b"X-TUID: abc", b"Content-Length: 45"),
    *(b"X-Mozilla-Status: 0001", b"X-Mozilla-Keys:     ", b"X-Spam-Flag: YES"),
    *(b"X-Spam-Report: caf\xe9\n\t* 2.0 RULE", b"X-Rspamd-Score: 9", b"X-Bogosity: Spam"),
    b"x-spamfilter: ham",
]
TAGS = [b"***SPAM*** ", b"[SPAM] ", b"*****SPAM***** ", b"{Spam?} ", b"[SPAM 7.1] "]
# As release 0.1.0 gave them. Stored models hold such values, so none may ever change.
IDENTITIES = {
    "plain": "edeaaa0acf6ed9c3b221d07ca8fc0224",
    "stored": "edeaaa0acf6ed9c3b221d07ca8fc0224",
    "gateway": "6d1fe6c4531a2e726a196a8960baf0a8",
    "tagged": "a61143655e447310f21778c363e09691",
    "encoded words": "bab4b0996d436fc256f2bda0526461a9",
    "wide codecs": "5dd0b2eb3e6178bdc8fc9b4ad915c585",
    "odd words": "3657ac7dc160a66d8ba78645b9b49864",
    "raw header": "a142524aaf7857a0936b5fb5d977d2a7",
    "raw Japanese": "a63f45af9c123ab475879168ff052d74",
    "spaced name": "0addd9a2654e705a347dc023653d27de",
    "broken folding": "15a9c71b29f29d72a6d0b6822d4c14b8",
    "no header": "77c9a41f41ed09699c530286ed2c5d09",
    "UTF-16": "d60b62a3bf01bcf068271f4fbbc93039",
    "CR": "08f03b709c55a5f61c0ecf3ed25887e7",
    "multipart": "ca15e9b628c2b88d49f61a5c7f339a72",
    "wrapper": "8718f838c198d7e40f6459d5eb01fb68",
}
ALL_CHARSETS = "72bd103ac42acc821d5892d8e0628721"


@pytest.mark.parametrize("name", SPECIMENS)
def test_identities_are_those_that_models_have_stored(name):
    assert identity(SPECIMENS[name]).hex() == IDENTITIES[name]


def test_no_charset_label_has_changed_its_meaning():
    high_bytes = b"".join(b"=%02X" % byte for byte in range(128, 256))
    labels = sorted(webencodings.LABELS)
    subjects = [b"Subject: =?%b?q?%b?=\n" % (label.encode(), high_bytes) for label in labels]
    assert sha256(b"".join(map(identity, subjects))).hexdigest()[:32] == ALL_CHARSETS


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


@pytest.mark.parametrize(
    "name",
    [
        *("X-YahooFilteredBulk", "X-ICL-Score", "X-Apple-MoveToFolder", "X-ME-VSCause"),
        *("X-UI-Filterresults", "UI-InboundReport", "X-Assp-Version", "X-purgate-type"),
        *("X-CMAE-Analysis", "ARC-Authentication-Results"),
    ],
)
def test_the_verdicts_of_providers_and_gateways_are_ignored(name):
    raw = f"{name}: bulk\n".encode() + ORIGINAL
    assert seen(raw) == seen(ORIGINAL)
    assert message(raw).raw.values(name) == ["bulk"]


@pytest.mark.parametrize("opening", [b"", b"Status: RO\n", SEPARATOR])
def test_different_mails_with_cr_line_ends_have_different_identities(opening):
    one, two = ((opening + mail(body)).replace(b"\n", b"\r") for body in ("one", "two"))
    assert identity(one) != identity(two)


@pytest.mark.parametrize("headers", ["Message-ID: <1@example.org>\n", ""])
def test_different_bodies_are_different_mails(headers):
    assert identity(mail("one", headers=headers)) != identity(mail("two", headers=headers))


def test_a_subject_about_spam_is_no_tag():
    assert message(mail(subject="[spam-users] Less spam")).subject == "[spam-users] Less spam"
