import base64
import tarfile

import pytest

from tests.mail.extremes import HEAD, MIXED, multipart
from tests.mail.invariants import check_features, check_stamping
from tests.mail.reading import html, message, part, tokens, words
from tests.support import mail, shared

TEXT = part("Lunch at noon")
PICTURE = part(b"QUJD\n", 'image/png; name="map.png"', "base64")


def alternative(*forms):
    return multipart(*forms).replace(b"/mixed", b"/alternative", 1)


@pytest.mark.parametrize(
    "raw",
    [
        part(mail("Lunch at noon"), "message/rfc822"),
        part(base64.encodebytes(mail("Lunch at noon")), "message/rfc822", "base64"),
        multipart(part(b"QUJD\n" * 500_000, "application/pdf", "base64"), TEXT),
        multipart(TEXT).removesuffix(b"--b--\n"),
        multipart(TEXT).replace(b"; boundary=b", b""),
        multipart(TEXT).replace(b"--b\n", b"--b \t\n"),
        multipart(TEXT).replace(b"\n\n--b", b"\n\nPreamble\n--b") + b"Epilogue\n",
        multipart(multipart(TEXT).replace(b"=b", b"=bb").replace(b"--b", b"--bb"), PICTURE),
        multipart(part(base64.b64encode(b"Lunch at noon"), encoding="base64")).replace(
            b"\n\n--b", b"\n--b", 1
        ),
        HEAD + MIXED + b"Lunch at noon\n",
        alternative(part("Decoy prose"), html("Lunch at noon")),
        alternative(TEXT, html("<img src=map.png>")),
        alternative(TEXT, part("BEGIN:VCALENDAR", "text/calendar")),
        b"Lunch at noon",
        b"Subject: Hello\nLunch at noon",
        b"Subject: Hello\nthere\nTo: ben@example.org\n\nLunch at noon",
    ],
    ids=range(16),
)
def test_the_text_is_found(raw):
    assert words(raw) == ["Lunch", "at", "noon"]


def test_an_attachment_is_known_by_its_kind_and_ending():
    assert {"image/png", "file=.png"} <= tokens(multipart(PICTURE), "structure")
    assert words(multipart(PICTURE)) == []


@pytest.mark.parametrize("raw", [multipart(PICTURE), HEAD, b"Lunch at noon"])
def test_mail_is_learned_and_judged_on_what_there_is(spam_filter, raw):
    before = spam_filter.classify(raw)
    assert before.reason is None
    assert spam_filter.learn(raw, "spam") == "learned"
    assert spam_filter.classify(raw).log_odds > before.log_odds


def test_the_mime_samples():
    with tarfile.open(shared("data/mime-samples.tar.xz")) as archive:
        samples = {
            member.name.rpartition("/")[2]: archive.extractfile(member).read()
            for member in archive
            if member.name.endswith(".eml")
        }
    assert len(samples) > 90
    for raw in samples.values():
        check_features(raw)
        check_stamping(raw)
    assert message(samples["japanese_iso_2022.eml"]).subject == "まみむめも"
    assert {"hello", "message"} <= tokens(samples["example01.eml"])
