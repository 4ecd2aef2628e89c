import json
import os
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.mail.extremes import nested
from tests.mail.invariants import SEPARATOR
from tests.mail.reading import trained_model
from tests.support import COMMAND, SAMPLES, mail, run, unavailable

SPAM = (SAMPLES / "spam.eml").read_bytes()
C_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model.db").write_bytes(trained_model())
    return tmp_path / "model.db"


def verdict(*arguments, raw=SPAM, **options):
    """The header's value, once it is certain that the mail came through."""
    header, _, rest = run(*arguments, stdin=raw, **options).stdout.partition(b"\n")
    assert rest == raw
    assert header.startswith(b"X-Spamfilter: ")
    return header.decode("ascii").removeprefix("X-Spamfilter: ")


def reason(*arguments, **options):
    return re.fullmatch(
        r'unsure; probability=0.5000; reason="(.*)"', verdict(*arguments, **options)
    )[1]


@pytest.mark.parametrize("label", ["spam", "ham"])
def test_every_verdict_exits_0_and_leaves_the_model_alone(model, label):
    raw = (SAMPLES / f"{label}.eml").read_bytes()
    value = verdict("filter", "--db", model, raw=raw)
    assert re.fullmatch(rf"{label}; probability=[01]\.\d{{4}}", value)
    assert model.read_bytes() == trained_model()


@pytest.mark.parametrize("raw", [b"", bytes(range(256)) * 9000, nested(3000)], ids=len)
def test_odd_input_is_judged(model, raw):
    assert "reason" not in verdict("filter", "--db", model, raw=raw)


def test_filtering_twice_is_filtering_once(model):
    once = run("filter", "--db", model, stdin=SEPARATOR + mail(SEPARATOR.decode() + "To: a")).stdout
    assert once.startswith(SEPARATOR + b"X-Spamfilter: ")
    assert once.count(b"X-Spamfilter") == 1
    assert run("filter", "--db", model, stdin=once).stdout == once


def test_a_missing_model_is_not_created(tmp_path):
    assert "no model yet" in reason("filter", "--db", tmp_path / "new" / "model.db")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("kept", [slice(50, None), slice(5000)])
def test_a_broken_model(model, kept):
    model.write_bytes(trained_model()[kept])
    assert "damaged" in reason("filter", "--db", model)
    assert model.read_bytes() == trained_model()[kept]


def test_a_locked_model(model):
    with closing(sqlite3.connect(model, isolation_level=None)) as holder:
        # A file with no log is read without locks, so this commit is left in the log.
        holder.executescript("PRAGMA locking_mode = EXCLUSIVE")
        holder.execute("REPLACE INTO state VALUES ('held', 1)")
        assert "locked" in reason("filter", "--db", model)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"db = ", "write settings like"), (b"\xff", "not UTF-8")],
)
def test_missing_and_broken_settings(model, content, cause):
    settings = model.with_name("config.toml")
    if content:
        settings.write_bytes(content)
    assert cause in reason("filter", "--db", model, "--config", settings)


def test_settings_that_may_not_be_read(model):
    settings = model.with_name("config.toml")
    settings.mkdir()
    assert "cannot read the settings" in reason("filter", "--db", model, "--config", settings)


@pytest.mark.parametrize(
    "arguments", [["filter", "--bd", "a"], ["--bd", "filter"], ["filter", "--db"], ["filter", "a"]]
)
def test_a_mistyped_command_line(arguments):
    assert reason(*arguments).startswith("bad command line")


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full", ">/dev/full 2>&1", "<&-"])
def test_exits_75_if_the_mail_cannot_be_passed_on(model, redirection):
    if "full" in redirection and not os.path.exists("/dev/full"):
        unavailable("needs /dev/full")
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", COMMAND, "filter", "--db", model]
    assert subprocess.run(command, input=SPAM, capture_output=True).returncode == 75
    assert model.read_bytes() == trained_model()


def test_exits_75_if_the_reader_has_gone(model):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as sink:
        done = subprocess.run([COMMAND, "filter", "--db", model], input=SPAM, stdout=sink)
    assert done.returncode == 75


def test_a_bare_classify_filters_under_procmail(model):
    procmail = {"PROCMAIL_VERSION": "3.22"}
    assert verdict("classify", "--db", model, env=procmail).startswith("spam")
    as_json = run("classify", "--json", "--db", model, stdin=SPAM, env=procmail).stdout
    assert json.loads(as_json)["verdict"] == "spam"


def test_nothing_depends_on_the_locale(model):
    model = model.rename(model.with_name(os.fsdecode(b"mod\xe8le \xc3\xa9.db")))
    raw = mail("Привет ＦＲＥＥ", "Café")
    values = {verdict("filter", "--db", model, raw=raw, env=env) for env in (C_LOCALE, None)}
    assert len(values) == 1
    assert "reason" not in values.pop()
