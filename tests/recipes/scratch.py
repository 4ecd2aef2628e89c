"""A scratch installation to print recipes for, and to see where their mail ends up."""

import json
import re
import shutil
import subprocess

from tests.support import COMMAND, SAMPLES, run

SPAM = (SAMPLES / "spam.eml").read_bytes()
HAM = (SAMPLES / "ham.eml").read_bytes()
FORGED = b"X-Spamfilter: spam; probability=1.0000\n" + HAM

PLAIN = "plain"
AWKWARD = 'it\'s "é日" $HOME 5%h #1 `id` ^a'
SHELL_LIKE = AWKWARD + " a;b&c|d>*[~ \\n\\\\"
FAULTS = {
    "missing": None,
    "fails at once": "#!/bin/sh\nexit 1\n",
    "fails midway": "#!/bin/sh\ncat >/dev/null; echo 'X-Spamfilter: spam; cut'; exit 75\n",
}


class Scratch:
    """The program, model, settings and Maildir, all in one folder of the given name."""

    def __init__(self, folder, model, command=COMMAND):
        self.program = folder / "spamfilter"
        self.db = folder / "model.db"
        self.config = folder / "config.toml"
        self.maildir = folder / "Maildir"
        make_maildir(self.maildir)
        self.program.symlink_to(command)
        shutil.copy(model, self.db)
        self.config.touch()

    def setup(self, *arguments):
        places = ["--db", self.db, "--config", self.config, "--maildir", self.maildir]
        return call([self.program, "setup", *arguments, *places]).stdout.decode()

    def break_program(self, fault):
        self.program.unlink()
        if FAULTS[fault]:
            self.program.write_text(FAULTS[fault])
            self.program.chmod(0o755)

    def mail_in(self, folder=""):
        files = [*(self.maildir / folder).glob("new/*"), *(self.maildir / folder).glob("cur/*")]
        return sorted(file.read_bytes() for file in files)

    def learned(self):
        return json.loads(run("status", "--json", "--db", self.db).stdout)["messages"]


def make_maildir(folder):
    for name in ("cur", "new", "tmp"):
        (folder / name).mkdir(parents=True)


def call(command, stdin=b"", **options):
    done = subprocess.run(
        command, input=stdin, capture_output=True, check=False, timeout=120, **options
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done


def split(recipe):
    """Each part's text, by where it goes."""
    _, *pieces = re.split(r"(?m)^# ==> (.+) <==\n", recipe)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


def verdicts(messages):
    """For each message, its verdict and the bytes after that header."""
    found = [re.fullmatch(rb"(?s)X-Spamfilter: (\w+);[^\n]*\n(.*)", raw) for raw in messages]
    assert all(found), messages
    return [(match[1].decode(), match[2]) for match in found]


def plus(counts, **more):
    return {label: count + more.get(label, 0) for label, count in counts.items()}
