import base64

import dkim
import pytest

from spamfilter.mail.stamping import stamp
from tests.mail.invariants import SEPARATOR, check_stamping, stamped
from tests.support import mail

OURS = b"X-Spamfilter: spam; probability=0.9987\n"
# Two Mersenne primes make an RSA key that protects nothing, but signs like any other.
P, Q, E = 2**521 - 1, 2**607 - 1, 65537


def der(tag, content):
    return bytes([tag, 0x82]) + len(content).to_bytes(2) + content


def der_integers(*numbers):
    encoded = b"".join(der(2, n.to_bytes(n.bit_length() // 8 + 1)) for n in numbers)
    return base64.b64encode(der(0x30, encoded))


def test_incoming_copies_go_but_one_in_the_body_stays():
    clean = mail("X-Spamfilter: ham", headers="X-Spamfilter-Note: kept\n")
    forged = b"X-Spamfilter: ham\nx-SPAMFILTER : ham;\n\tprobability=0\n" + clean
    assert stamped(forged.replace(b"\n\n", b"\nX-Spamfilter:\n ham\n\n")) == OURS + clean


def test_a_line_that_holds_only_a_cr_does_not_shelter_a_forged_verdict():
    raw = b"Subject: Hello\n\r\nX-Spamfilter: ham\n\nHello\n"
    assert stamped(raw) == OURS + b"Subject: Hello\n\r\n\nHello\n"


def test_the_from_line_stays_first_and_the_line_ending_is_the_headers():
    crlf = mail().replace(b"\n", b"\r\n")
    assert stamped(SEPARATOR + crlf) == SEPARATOR + OURS.replace(b"\n", b"\r\n") + crlf


@pytest.mark.parametrize(
    "raw",
    [b"", b"\n", b"To: a", b"To: a\0b\n\n\0\r", b"Content-Type: text/html\n\n" + bytes(range(256))],
)
def test_every_byte_comes_out(raw):
    assert stamped(raw) == OURS + raw


def test_copies_are_removed_all_through_a_long_header():
    check_stamping(b"To: a\n b\nX-Spamfilter: ham\n c\n" * 30_000 + b"\nHello")


def test_a_value_cannot_start_another_line():
    assert b"".join(stamp(b"", [("X-Spamfilter", "a\nBcc: é")])) == b"X-Spamfilter: a?Bcc: ?\n"


@pytest.mark.parametrize("form", [b"simple", b"relaxed"])
def test_a_dkim_signature_still_verifies(form):
    d = pow(E, -1, (P - 1) * (Q - 1))
    private = der_integers(0, P * Q, E, d, P, Q, d % (P - 1), d % (Q - 1), pow(Q, -1, P))
    key = b"-----BEGIN RSA PRIVATE KEY-----\n%b\n-----END RSA PRIVATE KEY-----\n" % private
    record = b"v=DKIM1; k=rsa; p=" + der_integers(P * Q, E)
    raw = mail("Café  \n\nFrom me", "Folded\n  subject").replace(b"\n", b"\r\n")
    signed = dkim.sign(raw, b"test", b"example.org", key, canonicalize=(form, form)) + raw

    def verifies(copy):
        return dkim.verify(copy, dnsfunc=lambda name, timeout: record)

    assert verifies(stamped(signed))
    assert not verifies(stamped(signed).replace(b"From me", b">From me"))
