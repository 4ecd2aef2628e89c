"""What `setup` prints, and what it refuses."""

import os
import shlex
import sys

import pytest

from spamfilter.cli.setup import PROGRAMS
from tests.recipes.scratch import SPAM, call, split
from tests.support import COMMAND, run


def filter_command(done):
    return shlex.split(done.stdout.decode().partition("\n| ")[2].splitlines()[0])


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_recipe_names_the_program_and_model_and_writes_nothing(program):
    recipe = run("setup", program).stdout.decode()
    assert COMMAND in recipe
    assert f"--db {os.environ['HOME']}/.local/share/spamfilter/model.db" in recipe
    assert "--config" not in recipe
    assert not os.listdir(os.environ["HOME"])


def test_relative_paths_and_settings_from_the_environment_are_spelt_out(tmp_path, monkeypatch):
    (tmp_path / "my.toml").write_text('db = "my.db"')
    monkeypatch.setenv("SPAMFILTER_CONFIG", "my.toml")
    done = run("setup", "procmail", "--maildir", "Mail/", cwd=tmp_path)
    places = ["--db", f"{tmp_path}/my.db", "--config", f"{tmp_path}/my.toml"]
    assert filter_command(done) == [COMMAND, "filter", *places]
    assert f"\n{tmp_path}/Mail/.Junk/\n".encode() in done.stdout


def test_run_as_a_module_it_prints_a_command_that_works(sample_model, tmp_path):
    done = call([sys.executable, "-m", "spamfilter", "setup", "procmail", "--db", sample_model])
    filtered = call(filter_command(done), SPAM, cwd=tmp_path, env={})
    assert filtered.stdout.startswith(b"X-Spamfilter: spam;")


def test_exim_files_spam_in_the_home_of_each_recipient():
    transport = split(run("setup", "exim").stdout.decode())["Exim's transports"]
    assert "directory = $home/Maildir/.Junk\n" in transport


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
        (["mutt", "--dovecot-version", "2.4"], "are for `setup dovecot`"),
        (["sendmail"], "is not one of"),
    ],
)
def test_refusals(arguments, complaint):
    done = run("setup", *arguments, status=os.EX_USAGE)
    assert complaint.encode() in done.stderr
    assert not done.stdout
