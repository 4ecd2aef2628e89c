import json

import pytest

from spamfilter.classify.explanation import MEANINGS, MODELS
from spamfilter.features.metadata import NAMES
from spamfilter.features.tokenizer import FIELDS
from tests.support import SAMPLES, mail, run

SPAM = SAMPLES / "spam.eml"


def tokens(*arguments):
    return [json.loads(line) for line in run("tokens", "--json", *arguments).stdout.splitlines()]


@pytest.mark.parametrize("flags", [[], ["--all"]])
def test_the_parts_add_up_to_the_log_odds_of_classify(model, flags):
    run("prior", "set", "0.7")
    whole = json.loads(run("classify", "--json", SPAM).stdout)["log_odds"]
    parts = json.loads(run("explain", "--json", *flags, SPAM).stdout)
    baseline = sum(parts["baseline"].values())
    assert parts["log_odds"] == whole
    assert sum(item["log_odds"] for item in parts["evidence"]) == pytest.approx(whole)
    assert baseline + sum(parts["models"].values()) == pytest.approx(whole)
    assert baseline + sum(parts["fields"].values()) == pytest.approx(whole)
    assert [share > 0 for share in parts["models"].values()] == [True] * 3


def test_only_all_lists_unknown_tokens(model):
    unknown = {"field": "body", "token": "xylophonist", "log_odds": 0}
    raw = mail("Dear xylophonist")
    assert unknown in json.loads(run("explain", "--json", "--all", stdin=raw).stdout)["evidence"]
    assert unknown not in json.loads(run("explain", "--json", stdin=raw).stdout)["evidence"]


def test_explain_shows_the_sender_and_subject_and_says_what_rows_mean(model):
    raw = mail(subject="=?utf-8?q?Caf=C3=A9=1B[2J?=", headers="Message-ID: <1.a@example.org>\n")
    text = run("explain", "--all", stdin=raw).stdout.decode()
    assert text.splitlines()[1] == "From:    ana@example.org"
    assert text.splitlines()[2].startswith("Subject: Café")
    assert "\x1b" not in text
    assert f"pattern      {MEANINGS['pattern']}" in text
    assert f"size ({MEANINGS['size']})" in text
    assert "(the form of Message-ID" in text
    assert json.loads(run("explain", "--json", stdin=raw).stdout)["sender"] == "ana@example.org"


def test_every_row_has_a_meaning():
    assert {*FIELDS, *NAMES, *MODELS} <= MEANINGS.keys()


def test_a_rule_is_a_row_of_the_baseline(model, tmp_path):
    config = tmp_path / "config.toml"
    sender = json.loads(run("explain", "--json", SPAM).stdout)["sender"]
    config.write_text(f'allow_senders = ["{sender.rpartition("<")[2].rstrip(">")}"]')
    raw = b"".join(
        line for line in SPAM.read_bytes().splitlines(keepends=True) if b"=fail" not in line
    )
    parts = json.loads(run("explain", "--json", "--config", config, stdin=raw).stdout)
    assert (parts["verdict"], parts["baseline"]["rule"] < -4) == ("ham", True)
    assert sum(item["log_odds"] for item in parts["evidence"]) == pytest.approx(parts["log_odds"])
    text = run("explain", "--config", config, stdin=raw).stdout.decode()
    assert f"rule         the models were overruled, as {parts['rule']}" in text


def test_explain_takes_one_message(model):
    assert b"has 4" in run("explain", SAMPLES, status=64).stderr


def test_tokens_finds_a_word_however_it_is_typed(model):
    for number in "ab":
        run("train", "--spam", stdin=mail(f"Zürich timeshare {number}"))
    body = next(entry for entry in tokens("ZÜRICH") if entry["field"] == "body")
    assert (body["token"], body["ham"], body["spam"]) == ("zürich", 0, 2)
    assert body["p_spam"] == pytest.approx(2.3 / 58.6, abs=0.001)
    assert body["p_ham"] == pytest.approx(0.3 / 64.6, abs=0.001)
    assert [entry["field"] for entry in tokens("Zürich timeshare")] == ["pair"]
    assert [(entry["spam"], entry["log_ratio"]) for entry in tokens("xylophonist")] == [(0, 0)]


def test_tokens_lists_the_strongest_for_each_class(model):
    ratios = [entry["log_ratio"] for entry in tokens("--top", "3")]
    assert ratios[0] >= ratios[1] >= ratios[2] > 1
    assert ratios[3] <= ratios[4] <= ratios[5] < -1


def test_tokens_says_when_there_is_no_model():
    assert b"spamfilter train" in run("tokens", status=66).stderr


def test_tokens_refuses_a_word_that_is_not_text(model):
    assert b"not valid text" in run("tokens", "caf\udce9", status=64).stderr
