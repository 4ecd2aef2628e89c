"""What `setup` prints, and what it refuses."""

import os
import re
import shlex
import sys

import pytest

from spamfilter.cli.setup import PROGRAMS
from spamfilter.recipes.servers import scores_from
from tests.recipes.scratch import SPAM, call, make_maildir, split
from tests.support import COMMAND, run


def filter_command(done):
    return shlex.split(done.stdout.decode().partition("\n| ")[2].splitlines()[0])


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_recipe_names_the_program_and_model_and_writes_nothing(program):
    recipe = run("setup", program).stdout.decode()
    assert COMMAND in recipe
    assert f"-db {os.environ['HOME']}/.local/share/spamfilter/model.db" in recipe
    assert "--config" not in recipe
    assert not os.listdir(os.environ["HOME"])


def test_relative_paths_and_settings_from_the_environment_are_spelt_out(tmp_path, monkeypatch):
    (tmp_path / "my.toml").write_text('db = "my.db"')
    monkeypatch.setenv("SPAMFILTER_CONFIG", "my.toml")
    done = run("setup", "procmail", "--maildir", "Mail/", cwd=tmp_path)
    places = ["--db", f"{tmp_path}/my.db", "--config", f"{tmp_path}/my.toml"]
    assert filter_command(done) == [COMMAND, "filter", *places]
    assert f"\n{tmp_path}/Mail/.Junk/\n".encode() in done.stdout


def test_run_as_a_module_it_prints_a_command_that_works(corpus_model, tmp_path):
    done = call([sys.executable, "-m", "spamfilter", "setup", "procmail", "--db", corpus_model])
    filtered = call(filter_command(done), SPAM, cwd=tmp_path, env={})
    assert filtered.stdout.startswith(b"X-Spamfilter: spam;")


def test_exim_files_spam_in_the_home_of_each_recipient():
    transport = split(run("setup", "exim").stdout.decode())["Exim's transports"]
    assert "directory = $home/Maildir/.Junk\n" in transport


@pytest.mark.parametrize("program", ["procmail", "maildrop", "exim", "mutt", "notmuch", "cron"])
def test_the_spam_folder_beside_an_inbox_is_found(program, tmp_path):
    for name in ("Inbox", "Spam"):
        make_maildir(tmp_path / name)
    recipe = run("setup", program, "--maildir", tmp_path / "Inbox").stdout.decode()
    assert f"{tmp_path}/Spam" in recipe
    assert "Junk" not in recipe.replace("move to Junk", "")


@pytest.mark.parametrize("program", ["mutt", "mbsync", "notmuch", "watch"])
def test_a_spam_folder_that_mbsync_does_not_sync_is_refused(program, tmp_path):
    make_maildir(tmp_path / "Inbox")
    (tmp_path / "Inbox/.mbsyncstate").touch()
    done = run("setup", program, "--maildir", tmp_path / "Inbox", status=os.EX_NOINPUT)
    assert b"deleted from the server" in done.stderr
    assert not done.stdout


def test_a_spam_folder_that_training_would_not_know_gets_advice(tmp_path):
    (tmp_path / "config.toml").write_text('spam_folders = ["Held"]')
    arguments = ("setup", "procmail", "--junk-folder", "Held")
    assert b"spam_folders" in run(*arguments).stderr
    assert not run(*arguments, "--config", tmp_path / "config.toml").stderr


def test_of_several_accounts_one_must_be_chosen(tmp_path):
    for name in ("home", "work"):
        make_maildir(tmp_path / name / "Inbox")
    assert b"several inboxes" in run("setup", "mutt", "--maildir", tmp_path, status=64).stderr


def test_postfix_refuses_exactly_the_scores_from_the_threshold_up():
    for threshold in range(50, 420):
        pattern = re.compile(scores_from(threshold))
        refused = [tenths for tenths in range(-99, 1000) if pattern.match(f"{tenths / 10:.1f}")]
        assert refused == list(range(threshold, 1000))


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["procmail", "--maildir", "/a\nb"], "cannot carry a control character"),
        (["maildrop", "--db", os.fsdecode(b"/caf\xe9")], "not UTF-8"),
        (["procmail", "--db", "/long" * 500], "use shorter paths"),
        (["cron", "--db", "/long" * 200], "use shorter paths"),
        (["mutt", "--db", "/long" * 200], "use shorter paths"),
        (["cron", "--maildir", "/a\\b"], "cannot carry the character \\ in /a\\b"),
        (["mutt", "--maildir", "/<tab>"], "cannot carry the character <"),
        (["dovecot", "--script-dir", "/100%"], "cannot carry the character %"),
        (["exim", "--socket", "/a b"], "cannot carry a space"),
        (["procmail", "--maildir", ""], "the path is empty"),
        (["procmail", "--socket", "/a"], "is for `setup exim`"),
        (["mutt", "--dovecot-version", "2.4"], "is for `setup dovecot`"),
        (["mutt", "--reject-at", "0.99"], "is for `setup postfix`, `setup exim`"),
        (["exim", "--reject-at", "0.5"], "not even marked as spam"),
        (["postfix", "--reject-at", "15"], "not between 0 and 1"),
        (["postfix", "--milter", "--junk-folder", "Spam"], "the milter chooses no folders"),
        (["dovecot", "--junk-folder", 'a"b'], 'cannot carry the character "'),
        (["dovecot", "--user-db", "/models/all.db"], "must hold {user}"),
        (["cron", "--junk-folder", "Held"], 'add "Held" to spam_folders'),
        (["mutt", "--junk-folder", "~/Maildir"], "is the inbox"),
        (["sendmail"], "is not one of"),
    ],
)
def test_refusals(arguments, complaint):
    done = run("setup", *arguments, status=os.EX_USAGE)
    assert complaint.encode() in done.stderr
    assert not done.stdout
