import base64
import tarfile

import pytest

from tests.mail.extremes import HEAD, MIXED, multipart
from tests.mail.invariants import SEPARATOR, check_features, check_stamping, seen
from tests.mail.reading import html, message, part, tokens, words
from tests.support import mail, shared

TEXT = part("Lunch at noon")
PICTURE = part(b"QUJD\n", 'image/png; name="map.png"', "base64")
PITCH = "Claim your prize today. " * 10
INVITATION = (
    "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nSUMMARY;LANGUAGE=en:Renewal\n"
    'DESCRIPTION;ALTREP="cid:a":Claim\\, now\\nyour pr\n ize\nEND:VEVENT\nEND:VCALENDAR\n'
)
OUTSIDE = b"Received: from out.example.net ([203.0.113.7]) by mx.example.org with ESMTP\n"


def attached(body, kind, parameters="filename=notes.txt"):
    return f"Content-Disposition: attachment; {parameters}\n".encode() + part(body, kind)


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
        part(SEPARATOR + mail("Lunch at noon"), "message/rfc822"),
        multipart(b"\n" + mail("Lunch at noon")).replace(b"/mixed", b"/digest"),
        multipart(attached(mail("Lunch at noon"), "message/rfc822")),
        multipart(part("Lunch at noon", "text/plain; name=note.txt")),
        multipart(html("Lunch at noon"), part("Decoy prose")).replace(b"/mixed", b"/related"),
        multipart(part("Decoy prose"), b"Content-ID: <a>\n" + TEXT).replace(
            b"/mixed", b'/related; start="<a>"'
        ),
    ],
    ids=range(22),
)
def test_the_text_is_found(raw):
    assert words(raw) == ["Lunch", "at", "noon"]


def test_an_attachment_is_known_by_its_kind_and_ending():
    assert {"image/png", "file=.png"} <= tokens(multipart(PICTURE), "structure")
    assert words(multipart(PICTURE)) == []


@pytest.mark.parametrize(
    "attachment",
    [
        attached("Garden notes", "text/plain"),
        attached("<p>Garden notes", "text/html"),
        attached(mail("Garden notes"), "message/rfc822"),
        attached("SUMMARY:Garden notes", "text/calendar"),
        part("Garden notes", "text/plain; name=notes.txt"),
        part("Garden notes", "text/x-notes"),
    ],
)
def test_an_attachment_is_not_the_body(attachment):
    assert words(multipart(attachment, part(PITCH))) == PITCH.split()
    assert words(multipart(part(PITCH), attachment)) == PITCH.split()


@pytest.mark.parametrize(
    "parameters",
    [
        'filename="a; b (1).HTML"',
        "filename=my bill.html; size=9",
        'filename="=?utf-8?q?M=C3=A4rz=2Ehtml?="',
        "filename=a.txt; filename*=utf-8''M%C3%A4rz%2Ehtml",
        ";".join(f"filename*{n}={'x.html'[n - 6] if n > 5 else 'x'}" for n in range(11, -1, -1)),
        'filename="bill\u202efdp.html. "',
    ],
)
def test_the_ending_of_a_file_name(parameters):
    found = tokens(multipart(TEXT, attached("x", "text/html", parameters)), "structure")
    assert {token for token in found if token.startswith("file=")} == {"file=.html"}


def test_a_file_gives_what_it_really_holds():
    program = part(base64.encodebytes(b"MZ" + bytes(500)), "application/pdf", "base64")
    assert "content=program" in tokens(multipart(program), "structure")


@pytest.mark.parametrize(
    "raw",
    [
        alternative(TEXT, part(INVITATION, "text/calendar")),
        multipart(TEXT, attached(INVITATION, "application/ics")),
    ],
)
def test_an_invitation_is_read(raw):
    assert " ".join(words(raw)) == "Lunch at noon Renewal Claim, now your prize"


@pytest.mark.parametrize("kind", ["message/rfc822", "text/plain"])
def test_a_report_gives_way_to_the_mail_inside(kind):
    original = OUTSIDE + mail(PITCH)
    report = multipart(part("This may be spam."), part(original, f"{kind}; x-spam-type=original"))
    local = b"Received: from localhost by mx.example.org with SpamAssassin (version 4.0.1)\n"
    assert seen(local + report) == seen(original)


def test_a_report_from_outside_may_be_forged():
    decoy = part(mail("Garden notes"), "message/rfc822; x-spam-type=original")
    assert "prize" in tokens(OUTSIDE + multipart(part(f"Not spam! {PITCH}"), decoy))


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
