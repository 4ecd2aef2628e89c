"""What many tests need: the installed command, system programs and small messages."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT / "corpus"
SAMPLES = ROOT / "samples"
COMMAND = str(Path(sys.executable).with_name("spamfilter"))


def unavailable(reason):
    """Skip for a newcomer, but fail in CI, where everything must run."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    found = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    return found or unavailable(f"needs the system program {name}")


def shared(name):
    path = ROOT.parent / "shared" / name
    return path if path.exists() else unavailable(f"needs ../shared/{name}")


def run(*arguments, stdin=b"", status=0, **options):
    """Run the installed command and check its exit status."""
    command = [COMMAND, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, check=False, **options)
    assert b"Traceback" not in done.stderr, done.stderr.decode(errors="replace")
    assert status is None or done.returncode == status, (done.returncode, done.stderr)
    return done


def mail(body="Hello there", subject="Hello", headers=""):
    return f"{headers}From: ana@example.org\nSubject: {subject}\n\n{body}\n".encode()
