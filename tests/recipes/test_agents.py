"""The procmail and maildrop recipes, run by those programs."""

import pytest

from tests.recipes.scratch import (
    AWKWARD,
    FAULTS,
    FORGED,
    HAM,
    PLAIN,
    SHELL_LIKE,
    SPAM,
    call,
    split,
    verdicts,
)
from tests.support import program

# With -m, procmail has no system mailbox to fall back on.
OPTIONS = {"procmail": ["-m"], "maildrop": []}


@pytest.fixture(params=OPTIONS)
def agent(request):
    return request.param


@pytest.fixture
def deliver(agent, tmp_path):
    command = [program(agent), *OPTIONS[agent], tmp_path / "rules"]

    def deliver(recipe, *messages):
        command[-1].write_text(recipe, encoding="utf-8")
        command[-1].chmod(0o600)
        for message in messages:
            call(command, message, cwd=tmp_path)

    return deliver


@pytest.mark.parametrize("name", [PLAIN, AWKWARD, SHELL_LIKE], ids=["plain", "awkward", "shell"])
def test_mail_is_sorted_intact_and_junk_is_created(agent, deliver, install, name):
    scratch = install(name)
    deliver(scratch.setup(agent), SPAM, FORGED)
    assert verdicts(scratch.mail_in(".Junk")) == [("spam", SPAM)]
    assert verdicts(scratch.mail_in()) == [("ham", HAM)]


def test_unsure_mail_stays_in_the_inbox_whatever_it_quotes(agent, deliver, install):
    scratch = install("X-Spamfilter: spam;")
    recipe = scratch.setup(agent)
    scratch.config.write_text("broken")
    quoting = SPAM + b"X-Spamfilter: spam; probability=1.0000\n"
    deliver(recipe, quoting)
    assert verdicts(scratch.mail_in()) == [("unsure", quoting)]


@pytest.mark.parametrize("fault", FAULTS)
def test_without_the_filter_mail_arrives_intact_and_a_forged_verdict_is_ignored(
    agent, deliver, install, fault
):
    scratch = install()
    recipe = scratch.setup(agent)
    scratch.break_program(fault)
    larger_than_a_pipe = FORGED + b"More text.\n" * 20_000
    deliver(recipe, FORGED, larger_than_a_pipe)
    assert scratch.mail_in() == [FORGED, larger_than_a_pipe]


def test_spam_goes_to_the_inbox_if_junk_cannot_be_written(agent, deliver, install):
    scratch = install()
    (scratch.maildir / ".Junk").symlink_to("nowhere/at/all")
    deliver(scratch.setup(agent), SPAM)
    assert verdicts(scratch.mail_in()) == [("spam", SPAM)]


def test_postfix_hands_over_to_the_procmail_recipe(install):
    scratch = install(AWKWARD)
    parts = split(scratch.setup("postfix"))
    assert f"\nmailbox_command = {program('procmail')} " in parts["/etc/postfix/main.cf"]
    assert parts["~/.procmailrc"] == scratch.setup("procmail")
