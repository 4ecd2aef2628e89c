"""The `spamfilter-bogofilter` command, which answers the calls that programs make to bogofilter.

It starts once for every mail, so it does without Click and imports the rest as it needs it.
"""

import getopt
import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from spamfilter import __version__
from spamfilter.classify.delivery import judge_safely, pass_on
from spamfilter.errors import InputError, SpamfilterError, UsageError
from spamfilter.terminal import printable

if TYPE_CHECKING:
    from spamfilter.classify.verdict import Verdict
    from spamfilter.config import Settings

HEADER = "X-Bogosity"
MODEL_NAME = "spamfilter.db"  # The model in a directory that `-d` names.
# Callers read 0, 1 and 2 as verdicts, so every fault must end in this status.
FAULT = 3
_STATUSES = {"spam": 0, "ham": 1, "unsure": 2}

_LETTERS = {
    "help": "h",
    "version": "V",
    "passthrough": "p",
    "ham-true": "e",
    "update-as-scored": "u",
    "classify-mbox": "M",
    "classify-stdin": "b",
    "classify-files": "B",
    "register-spam": "s",
    "register-ham": "n",
    "unregister-spam": "S",
    "unregister-nonspam": "N",
    "input-file=": "I:",
    "bogofilter-dir=": "d:",
    "terse": "t",
    "fixed-terse-format": "T",
    "verbosity": "v",
}
# These tune bogofilter's own scoring, storage and logging, and mean nothing here.
_IGNORED_LETTERS = "CHlqUc:k:L:m:o:y:"
_IGNORED_NAMES = (
    *("unicode=", "config-file=", "no-config-file", "no-header-tags", "db-cachesize=", "quiet"),
    *("use-syslog", "syslog-tag=", "report-unsure", "timestamp-date=", "charset-default="),
    *("min-dev=", "robs=", "robx=", "spam-cutoff=", "ham-cutoff="),
)
_VERSION = f"""\
bogofilter version 1.2.5
    This is spamfilter {__version__}, which answers the calls of that version.
"""
_HELP = """\
Usage: spamfilter-bogofilter [OPTIONS] < message

Classify or learn mail with spamfilter, using bogofilter's options and output.
The exit status is 0 for spam, 1 for ham, 2 for unsure and 3 for an error.

  -p        Copy the message to standard output with an X-Bogosity header.
  -e        Exit with 0 whatever the verdict.
  -u        Learn the message too, if the filter is very sure of its verdict.
  -s, -n    Learn as spam, or as ham. -Ns and -Sn do the same.
  -S, -N    Forget the message.
  -v        Print the verdict as a header; -t, -T and -TT print shorter forms.
  -I FILE   Read the message from FILE.
  -M        Read an mbox.
  -b        Read the names of files or folders from standard input.
  -B PATH   Read the files or folders that are named as arguments.
  -d DIR    Use the model DIR/spamfilter.db.
  -V, -h    Show the version, or this help.

Cut-offs and other settings come from spamfilter's settings file.
"""


class _Score(NamedTuple):
    verdict: str
    probability: float
    is_fault: bool = False

    def header_value(self) -> str:
        # Callers search this for "spam" and "yes", so it must hold no free text.
        return (
            f"{self.verdict.title()}, tests=bogofilter, spamicity={self.probability:.6f},"
            f" version={__version__}"
        )


_FAILED = _Score("unsure", 0.5, is_fault=True)


def main() -> int:
    """Run the command, and return its exit status."""
    try:
        return judge_safely(lambda: _run(sys.argv[1:]), lambda cause: _status(_failed(cause)))
    except KeyboardInterrupt:
        return FAULT


def _run(arguments: list[str]) -> int:
    try:
        call = _Call(arguments)
    except SpamfilterError as error:
        failure = _failed(str(error))
        if any(re.match(r"-[A-Za-z]*p|--pass", argument) for argument in arguments):
            _pass_on(lambda _: failure)
        return FAULT
    return call.run()


class _Call:
    """One command line."""

    def __init__(self, arguments: list[str]) -> None:
        try:
            options, self._paths = getopt.gnu_getopt(
                arguments,
                "".join(_LETTERS.values()) + _IGNORED_LETTERS,
                [*_LETTERS, *_IGNORED_NAMES],
            )
        except getopt.GetoptError as error:
            raise UsageError(f"{error}; -h lists the options") from error
        short = {f"--{name.rstrip('=')}": f"-{letter[0]}" for name, letter in _LETTERS.items()}
        options = [(short.get(option, option), value) for option, value in options]
        self._flags = "".join(option[1] for option, _ in options)
        self._values = dict(options)
        self._check()
        if "-I" in self._values:
            try:
                os.dup2(os.open(self._values["-I"], os.O_RDONLY), 0)
            except OSError as error:
                raise InputError(f"cannot read {self._values['-I']}: {error.strerror}") from error

    def _has(self, letters: str) -> bool:
        return any(letter in self._flags for letter in letters)

    def _check(self) -> None:
        for first, others in (("p", "bBMhVSN"), ("u", "snSN"), ("s", "nS"), ("N", "nS")):
            for other in others:
                if self._has(first) and self._has(other):
                    raise UsageError(f"-{first} cannot be used with -{other}")
        if bool(self._paths) != self._has("B"):
            raise UsageError("name files after -B, or name none and pipe the mail in")

    def run(self) -> int:
        if self._has("hV"):
            _write(_HELP if self._has("h") else _VERSION)
            return 0
        if self._has("p"):
            score = _pass_on(self._judge)
        elif self._has("snSN"):
            return self._train()
        else:
            score = _Score("unsure", 0.5)
            has_failed = False
            for name, score in self._scores():
                self._report(name, score)
                has_failed = has_failed or score.is_fault
            score = score._replace(is_fault=has_failed)
        return 0 if self._has("esn") and not score.is_fault else _status(score)

    def _scores(self) -> Iterator[tuple[str, _Score]]:
        if self._has("B"):
            yield from self._judge_mailboxes(self._paths)
        elif self._has("b"):
            for path in _paths_on_input():
                if self._has("M") or os.path.isdir(path):
                    yield from self._judge_mailboxes([path])
                else:  # Claws Mail waits for an answer to each path, so a fault gets one too.
                    yield path, judge_safely(partial(self._judge_file, path), _failed)
        elif self._has("M"):
            yield from (("", score) for _, score in self._judge_mailboxes([]))
        else:
            yield "", self._judge(sys.stdin.buffer.read())

    def _report(self, name: str, score: _Score) -> None:
        prefix = f"{printable(name) if os.isatty(1) else name} " if name else ""
        letter = score.verdict[0].upper()
        if self._flags.count("T") > 1:
            _write(f"{prefix}{score.probability:.16f}\n")
        elif self._has("T"):
            _write(f"{prefix}{letter} {score.probability:g}\n")
        elif self._has("t"):
            _write(f"{prefix if self._has('v') else ''}{letter} {score.probability:.6f}\n")
        elif self._has("v"):
            _write(f"{prefix}{HEADER}: {score.header_value()}\n")

    def _judge(self, raw: bytes) -> _Score:
        """Classify one message, and learn it if `-u`, `-s` or `-n` asks for that."""
        verdict = self._classify(raw)
        if verdict.reason and not self._has("usn") and not os.path.exists(self._settings.db):
            raise InputError(f"{self._settings.db}: {verdict.reason}")
        if self._has("sn") or (self._has("u") and not verdict.reason):
            self._learn(raw, verdict)
        return _Score(verdict.verdict, verdict.probability)

    def _judge_file(self, path: str) -> _Score:
        try:
            with open(path, "rb") as file:
                raw = file.read()
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        return self._judge(raw)

    def _judge_mailboxes(self, paths: list[str]) -> Iterator[tuple[str, _Score]]:
        from spamfilter import mailboxes
        from spamfilter.classify.bulk import classify_all

        scan = mailboxes.scan(paths)
        sources = [source for folder in scan.folders for source in folder.sources]
        if self._has("u") or not os.path.exists(self._settings.db):
            yield from ((source.name, self._judge(mailboxes.read(source))) for source in sources)
        else:
            for source, verdict in classify_all(sources, self._settings, scan.problems):
                yield source.name, _Score(verdict.verdict, verdict.probability)
        if scan.problems:
            raise InputError("; ".join(scan.problems[:10]))

    def _learn(self, raw: bytes, verdict: "Verdict") -> None:
        from spamfilter.bayes.params import HAM, SPAM
        from spamfilter.mail.raw import RawMessage
        from spamfilter.store.opening import open_writer
        from spamfilter.training.trainer import Trainer

        with open_writer(self._settings.db) as writer:
            trainer = Trainer(writer, self._settings.max_tokens)
            if self._has("u"):
                trainer.learn_own_verdict(RawMessage(raw), verdict)
            else:
                trainer.tell(RawMessage(raw), SPAM if self._has("s") else HAM)
            trainer.commit()

    def _train(self) -> int:
        """Hand over to `train` or `forget`. Training a known message again relabels it."""
        from spamfilter.cli.console import guarded
        from spamfilter.cli.main import run

        paths = [*_paths_on_input()] if self._has("b") else self._paths
        if self._has("b") and not paths:
            return 0
        label = "--spam" if self._has("s") else "--ham"
        command = ["train", label] if self._has("sn") else ["forget"]
        with redirect_stdout(sys.stderr if self._has("v") else io.StringIO()):
            status = guarded(lambda: run([*command, "--db", self._settings.db, "--", *paths]))
        return FAULT if status else 0

    @cached_property
    def _settings(self) -> "Settings":
        from spamfilter import config

        return config.load(_model_in(self._values.get("-d")))

    @cached_property
    def _classify(self) -> Callable[[bytes], "Verdict"]:
        from spamfilter.classify.verdict import classify
        from spamfilter.store.reader import Reader

        return partial(
            classify, reader=Reader.from_settings(self._settings), settings=self._settings
        )


def _model_in(directory: str | None) -> str | None:
    """Return the model that stands for a directory of word lists, or None for the usual one."""
    if os.environ.get("SPAMFILTER_DB"):
        return None
    chosen = directory or os.environ.get("BOGOFILTER_DIR")
    if not chosen:
        return None
    chosen = os.path.realpath(os.path.expanduser(chosen))
    model = os.path.join(chosen, MODEL_NAME)
    is_own = directory and chosen != os.path.realpath(os.path.expanduser("~/.bogofilter"))
    return model if is_own or os.path.exists(model) else None


def _pass_on(judge: Callable[[bytes], _Score]) -> _Score:
    """Copy the mail to standard output with its header replaced, whatever `judge` does."""
    scores = []

    def value_for(raw: bytes) -> str:
        scores.append(judge_safely(lambda: judge(raw), _failed))
        return scores[0].header_value()

    return scores[0] if pass_on(HEADER, value_for) else _FAILED


def _paths_on_input() -> Iterator[str]:
    for line in sys.stdin.buffer:
        if path := line.rstrip(b"\r\n"):
            yield os.fsdecode(path)


def _write(text: str) -> None:
    """Write at once and in one piece, since Claws Mail reads each answer with a single call."""
    with open(1, "wb", closefd=False) as output:
        output.write(os.fsencode(text))


def _failed(cause: str) -> _Score:
    with suppress(OSError):  # The log may be on a full disk.
        os.write(2, f"spamfilter-bogofilter: {printable(cause)}\n".encode())
    return _FAILED


def _status(score: _Score) -> int:
    return FAULT if score.is_fault else _STATUSES[score.verdict]
