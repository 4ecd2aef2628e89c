"""Fuzz our own parsing: `python -m benchmarks.fuzz TARGET FOLDER`. Needs `pip install atheris`.

FOLDER keeps the inputs found so far, so a run can go on after a fix, and any input that failed.
"""

import argparse
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["spamfilter", "tests"]):
    import spamfilter.mail.html  # noqa: F401  (or it would be imported later, unwatched)
    from tests.mail import invariants
    from tests.mailboxes.invariants import check_splitting

CORPUS = Path(__file__).resolve().parent.parent / "corpus"
TARGETS = {
    "mbox": check_splitting,
    "header": invariants.check_stamping,
    "features": invariants.check_features,
    "fields": invariants.check_fields,
}
# Coverage cannot guide the fuzzer through a regular expression, so it is told what they look for.
KEYWORDS = (
    *(invariants.SEPARATOR, b"\nFrom ", b"\n>From ", b"\nFrom - \n", b"\r\n", b"\n\n", b"\n\t"),
    *(b"\nX-Spamfilter:", b"x-spamfilter :", b"\nContent-Length: 1", b"\nX-IMAP: 1\n"),
    *(b"\nX-Mozilla-Status: 0008\n", b"***SPAM***", b"\xef\xbb\xbf", b"\x1b$B", b"\xc2\x9b"),
    *(b"=?utf-8?b?", b"=?utf-7?q?+2AA-?=", b"?=", b"charset=utf-16", b"charset=iso-2022-jp-2"),
    *(b"Content-Type: message/rfc822\n", b"Content-Type: multipart/mixed; boundary=b\n", b"\n--b"),
    *(b"Content-Transfer-Encoding: base64\n", b"<html>", b"<style>", b"<!--", b"&#x", b"<table>"),
    *(b'<p style="display:none">', b"font-size:0", b"color:rgb(", b"<font color=white>"),
    *(b"\nAuthentication-Results: mx.example.org; dkim=pass header.d=", b"; spf=fail (", b" :"),
    *(b"\nReceived: from a ([10.0.0.1]) by ", b"; filename*0*=utf-8''%", b"; x-spam-type=original"),
    *(
        b"Content-Type: text/calendar\n\nSUMMARY;",
        b"\nContent-Disposition: attachment",
        b"\xff\xfe",
    ),
    *("\u202e".encode(), "а".encode(), "ᴀ".encode(), b'\nFrom: "', b"\nReferences: <"),
)


def seed(folder, target):
    folder.mkdir(parents=True, exist_ok=True)
    messages = [path.read_bytes() for path in sorted(CORPUS.glob("*/*.eml"))]
    for number, message in enumerate(messages):
        following = b"\n" + invariants.SEPARATOR + messages[number - 1] if target == "mbox" else b""
        (folder / f"seed-{number}").write_bytes(message + following)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=int, default=600)
    arguments = parser.parse_args()
    inputs, keywords = arguments.folder / "inputs", arguments.folder / "keywords"
    seed(inputs, arguments.target)
    escaped = ("".join(f"\\x{byte:02x}" for byte in keyword) for keyword in KEYWORDS)
    keywords.write_text("".join(f'"{keyword}"\n' for keyword in escaped))
    options = [
        f"-max_total_time={arguments.seconds}",
        f"-dict={keywords}",
        f"-artifact_prefix={arguments.folder}/",
        *("-max_len=8192", "-timeout=5", "-print_final_stats=1"),
    ]
    atheris.Setup([sys.argv[0], *options, str(inputs)], TARGETS[arguments.target])
    atheris.Fuzz()


if __name__ == "__main__":
    main()
