from hypothesis import given, settings
from hypothesis import strategies as st

from tests.mail import invariants
from tests.mail.reading import identity
from tests.mailboxes.invariants import check_splitting

PIECES = [
    *(
        b"\n",
        b"\n",
        b"\n\n",
        b"\r\n",
        b"\r",
        b" ",
        b"\t",
        b":",
        b"\0",
        b"\xef\xbb\xbf",
        b"\xc2\x9b",
    ),
    *(b"From ", b">From ", invariants.SEPARATOR, b"X-Spamfilter: ham", b"x-spamfilter\t:"),
    *(b"Subject: ", b"To: a@example.org\n", b"Status: RO\n", b"[SPAM]", b"Content-Length: 2\n"),
    *(b"Content-Type: multipart/mixed; boundary=b\n", b"\n--b\n", b"Content-Type: text/html\n"),
    *(b"=?utf-7?q?+2AA-?=", b"<p hidden>", b"&#xd800;", b"word" * 20),
]
text = st.text(max_size=5).map(str.encode)
mails = st.lists(st.sampled_from(PIECES) | st.binary(max_size=4) | text, max_size=25).map(b"".join)
thorough = settings(max_examples=250)


@thorough
@given(mails)
def test_the_output_less_our_header_is_the_input_less_incoming_copies(raw):
    invariants.check_stamping(raw)


@thorough
@given(mails)
def test_tokens_are_clean_and_bounded(raw):
    invariants.check_features(raw)
    invariants.check_fields(raw)


@thorough
@given(mails, st.sampled_from(PIECES))
def test_equal_identity_implies_equal_features(raw, piece):
    known = {}
    for copy in (raw, piece + raw, raw + piece, raw.replace(b"\n", b"\n" + piece, 1)):
        features = invariants.seen(copy)
        assert known.setdefault(identity(copy), features) == features


@given(mails)
def test_an_mbox_gives_back_its_messages(data):
    check_splitting(data)
