import json
import os
import re
import shutil
from html import escape

import pytest
from sklearn.metrics import roc_auc_score

from spamfilter.training.bulk import interleave
from tests.support import CORPUS, mail, run

SAMPLE = interleave(
    [(label, path) for path in sorted((CORPUS / label).iterdir())] for label in ("ham", "spam")
)


def index(path, entries):
    path.write_text("".join(f"{label} {message}\n" for label, message in entries))
    return path


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def evaluate(tmp_path, *arguments, status=0):
    scores = tmp_path / "scores.jsonl"
    done = run("evaluate", "--json", "--scores", scores, *arguments, status=status)
    return json.loads(done.stdout), json_lines(scores.read_text())


def file_away(root, name, day, body=None):
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(mail(body or name, headers=f"Date: {day} Jan 2026 10:00:00 +0000\n"))
    return str(path)


def test_figures_follow_from_the_scores_and_the_model_is_untouched(tmp_path):
    entries = [*SAMPLE, SAMPLE[0]]
    model = tmp_path / "model.db"
    model.write_text("not even opened")
    summary, scores = evaluate(tmp_path, "--db", model, index(tmp_path / "index", entries))
    assert model.read_text() == "not even opened"
    assert [(s["label"], s["source"]) for s in scores] == [(a, str(b)) for a, b in entries]
    assert scores[0]["probability"] == 0.5
    assert scores[-1]["probability"] < 0.5
    area = roc_auc_score([s["label"] == "spam" for s in scores], [s["log_odds"] for s in scores])
    assert summary["one_minus_roca"]["share"] == pytest.approx(1 - area)
    pairs = [(s["label"], s["verdict"]) for s in scores]
    assert summary["ham_marked_spam"]["count"] == pairs.count(("ham", "spam"))
    assert summary["spam_marked_ham"]["count"] == pairs.count(("spam", "ham"))
    assert summary["spam_missed"]["count"] == summary["spam"] - pairs.count(("spam", "spam"))
    assert summary["unsure"]["count"] == sum(verdict == "unsure" for _, verdict in pairs)
    assert summary["suggested_spam_cutoff"] is None


def test_holdout_equals_train_then_classify(tmp_path):
    entries = sorted(SAMPLE[:90]) + SAMPLE[90:120]
    summary, scores = evaluate(tmp_path, "--holdout", 0.25, index(tmp_path / "index", entries))
    run("train", index(tmp_path / "first", entries[:90]))
    verdicts = json_lines(run("classify", "--json", *(path for _, path in entries[90:])).stdout)
    assert summary["trained_on"] == 90
    for score, verdict, (label, _) in zip(scores, verdicts, entries[90:], strict=True):
        assert score == pytest.approx({**verdict, "label": label})


def test_the_suggested_line_is_a_setting_that_meets_the_rate(tmp_path):
    text = run("evaluate", "--false-positive-rate", 0.05, CORPUS).stdout.decode()
    settings = tmp_path / "config.toml"
    settings.write_text(re.search("spam_cutoff = .*", text)[0])
    summary, _ = evaluate(tmp_path, "--config", settings, CORPUS)
    assert summary["ham_marked_spam"]["share"] <= 0.05
    assert summary["spam_missed"]["share"] < 0.9


def test_mailboxes_go_by_arrival_and_a_copy_in_both_kinds_is_spam(tmp_path):
    root = tmp_path / "mail"
    late, early = file_away(root, "ham/1", 9), file_away(root, "ham/2", 1)
    spam = file_away(root, "spam/1", 5)
    copies = {file_away(root, name, 7, "copy") for name in ("ham/3", "spam/2")}
    file_away(root, "Trash/1", 2)
    summary, scores = evaluate(tmp_path, root)
    sources = [score["source"] for score in scores]
    assert (sources[:2], set(sources[2:4]), sources[4:]) == ([early, spam], copies, [late])
    assert [score["label"] for score in scores] == ["ham", "spam", "spam", "spam", "ham"]
    assert f"Left out, as train would: {root / 'Trash'}." in summary["notes"]


def test_classes_apart_in_time_are_remarked_on(tmp_path):
    for day in range(1, 9):
        file_away(tmp_path, f"mail/{'ham' if day < 5 else 'spam'}/{day}", day)
    assert b"barely overlap in time" in run("evaluate", tmp_path / "mail").stdout
    assert b"barely overlap" not in run("evaluate", CORPUS).stdout


def test_an_unreadable_message_is_named_and_the_rest_evaluated(tmp_path):
    broken = tmp_path / "broken.gz"
    broken.write_bytes(b"\x1f\x8b\x08" + b"\xff" * 40)
    listed = index(tmp_path / "index", [*SAMPLE[:4], ("spam", broken)])
    done = run("evaluate", listed, status=os.EX_NOINPUT)
    assert b"broken.gz" in done.stderr
    assert b"Replayed 2 ham and 2 spam" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        ([CORPUS / "ham"], os.EX_DATAERR, b"this mail has no spam"),
        (["empty"], os.EX_NOINPUT, b"no mail to evaluate"),
        (["--holdout", "0.001", CORPUS], os.EX_DATAERR, b"held-out mail has no ham and no spam"),
        (["--holdout", "nan", CORPUS], os.EX_USAGE, b"between 0 and 1"),
        (["--report", "no/such.html", CORPUS], os.EX_IOERR, b"cannot write no/such.html"),
        (["--report", "new", CORPUS], os.EX_USAGE, b"both the scores and the report"),
        (["--db", "new", CORPUS], os.EX_USAGE, b"new is the model"),
    ],
)
def test_a_failure_is_explained_and_leaves_no_file(tmp_path, arguments, status, complaint):
    (tmp_path / "empty").mkdir()
    done = run("evaluate", "--scores", "new", *arguments, status=status, cwd=tmp_path)
    assert complaint in done.stderr
    assert not (tmp_path / "new").exists()


def test_no_input_is_overwritten(tmp_path):
    message = shutil.copy(SAMPLE[0][1], tmp_path / "message")
    listed = index(tmp_path / "index", [("ham", message), SAMPLE[1]])
    (tmp_path / "link").symlink_to(message)
    for target, source in ((listed, listed), (tmp_path / "link", listed), (message, tmp_path)):
        before = target.read_bytes()
        run("evaluate", "--scores", target, source, status=os.EX_USAGE)
        assert target.read_bytes() == before


def test_misfiled_mail_is_shown_as_text_and_kept_private(tmp_path):
    subject = "<script>alert(1)</script> \x1b[2J"
    entries = []
    for number in range(81):
        is_spam = number % 2 or number == 80
        words = "cheap pills win money now" if is_spam else "agenda for our meeting today"
        path = tmp_path / f"<b>{number}.eml"
        path.write_bytes(mail(f"{words} {number}", f"{words} {subject if number == 80 else ''}"))
        entries.append(("spam" if number % 2 else "ham", path))
    report, scores = tmp_path / "report.html", tmp_path / "scores"
    report.write_text("old" * 100_000)
    listed = index(tmp_path / "index", entries)
    text = run("evaluate", "--report", report, "--scores", scores, listed).stdout.decode()
    shown = subject.replace("\x1b", "\\x1b")
    assert re.search(rf"filed as ham .*{re.escape(shown)}\n.*<b>80.eml", text)
    page = report.read_text()
    assert escape(shown) in page
    assert not re.search(r"<script|<b>|\x1b|src=|href=|url\(", page)
    assert page.count("<svg") == 4
    assert page.endswith("</html>\n")
    assert {path.stat().st_mode & 0o777 for path in (report, scores)} == {0o600}
