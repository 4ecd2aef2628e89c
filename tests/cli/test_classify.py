import json
import math
import os
import pty
import re
import subprocess

import pytest

from spamfilter import __version__
from tests.support import COMMAND, CORPUS, SAMPLES, mail, run

SPAM, HAM = SAMPLES / "spam.eml", SAMPLES / "ham.eml"


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    subprocess.run([COMMAND, *map(str, arguments)], stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        return terminal.read(4000).decode()


def test_the_samples_get_the_right_verdicts_in_a_stable_order(model):
    lines = [line.split() for line in run("classify", SAMPLES).stdout.decode().splitlines()]
    assert [(verdict, os.path.basename(name)) for verdict, _, name in lines] == [
        *(("ham", "ham-id.eml"), ("ham", "ham.eml")),
        *(("spam", "spam-id.eml"), ("spam", "spam.eml")),
    ]


def test_a_pipe_gives_one_line_and_agrees_with_json_and_the_filter(model):
    raw = SPAM.read_bytes()
    result = json.loads(run("classify", "--json", stdin=raw).stdout)
    assert list(result) == ["source", "verdict", "probability", "log_odds"]
    assert result["probability"] == pytest.approx(1 / (1 + math.exp(-result["log_odds"])))
    shown = f"{result['probability']:.4f}"
    assert run("classify", stdin=raw).stdout.decode() == f"spam {shown}\n"
    assert (
        run("filter", stdin=raw).stdout
        == f"X-Spamfilter: spam; probability={shown}\n".encode() + raw
    )


def test_going_round_click_changes_nothing(model):
    quick = run("classify", "--json", SAMPLES, "--db", model).stdout
    assert quick == run("classify", "--json", f"--db={model}", "--", SAMPLES).stdout != b""


def test_bulk_and_single_verdicts_are_equal_with_any_number_of_workers(model, tmp_path):
    outputs = []
    for workers in (1, 3):
        (tmp_path / "c").write_text(f"workers = {workers}")
        outputs.append(run("classify", "--json", CORPUS, "--config", tmp_path / "c").stdout)
    assert outputs[0] == outputs[1]
    last = json.loads(outputs[0].splitlines()[-1])
    assert json.loads(run("classify", "--json", last["source"]).stdout) == last


def test_the_exit_code_gives_the_verdict_only_on_request(model, tmp_path):
    run("classify", HAM, status=0)
    run("classify", "--exit-code", SPAM, status=0)
    run("classify", "--exit-code", HAM, status=1)
    run("classify", "--exit-code", HAM, SPAM, status=0)
    run("classify", "--exit-code", HAM, "--db", tmp_path / "none.db", status=2)


def test_too_little_training_is_unsure_with_the_reason(tmp_path, monkeypatch):
    monkeypatch.setenv("SPAMFILTER_DB", str(tmp_path / "m.db"))
    assert run("classify", stdin=mail()).stdout.startswith(b"unsure 0.5000 (no model yet")
    assert not (tmp_path / "m.db").exists()
    ham = sorted(CORPUS.glob("ham/*"))
    run("train", CORPUS / "spam", *ham[:9])
    result = json.loads(run("classify", "--json", SPAM).stdout)
    assert result["verdict"] == "unsure"
    assert "9 ham and 56 spam" in result["reason"]
    run("train", ham[9])
    assert "reason" not in json.loads(run("classify", "--json", SPAM).stdout)


def test_the_cutoffs_are_settings(model, tmp_path):
    (tmp_path / "c").write_text("spam_cutoff = 0.99999999\nham_cutoff = 0.00000001")
    output = run("classify", SAMPLES, "--config", tmp_path / "c").stdout
    assert re.findall(rb"(?m)^\w+", output) == [b"unsure"] * 4


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["classify", "/no/such/mail"], 66, b"No such file"),
        (["classify"], 66, b"no mail on standard input"),
        (["classify", "--jsno"], 64, b"--json"),
        (["clasify"], 64, b"classify"),
    ],
)
def test_mistakes_get_a_message_and_a_sysexits_code(model, arguments, status, message):
    assert message in run(*arguments, status=status).stderr


def test_a_terminal_gets_colour_and_bars_and_is_not_waited_on(model, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert on_a_terminal("classify", SPAM).startswith("\x1b[31mspam\x1b[0m")
    assert "█" in on_a_terminal("explain", SPAM)
    assert "pipe it in" in on_a_terminal("classify")
    assert run("explain", SPAM).stdout.isascii()


def test_version_and_completion():
    assert run("--version").stdout.decode() == f"spamfilter {__version__}\n"
    words = {
        "_SPAMFILTER_COMPLETE": "bash_complete",
        "COMP_WORDS": "spamfilter cl",
        "COMP_CWORD": "1",
    }
    assert run(env=os.environ | words).stdout == b"plain,classify\n"
