"""The cron recipe's commands, run as cron would run them."""

import json
import re
import shutil
import subprocess

from tests.recipes.scratch import AWKWARD, SPAM, make_maildir, plus
from tests.support import run


def run_jobs(crontab):
    """Cron ends a command at a bare percent sign, and gives it to sh in a bare environment."""
    lines = [line for line in crontab.splitlines() if not line.startswith("#")]
    commands = [re.split(r"(?<!\\)%", line.split(maxsplit=5)[5])[0] for line in lines]
    return [
        subprocess.run(
            ["/bin/sh", "-c", command.replace("\\%", "%")],
            env={"PATH": "/usr/bin:/bin"},
            input=b"",
            capture_output=True,
            check=False,
        )
        for command in commands
    ]


def test_jobs_retrain_and_follow_a_wave_in_silence(install):
    scratch = install(AWKWARD)
    before = scratch.learned()
    make_maildir(scratch.maildir / ".Junk")
    undated = SPAM[SPAM.index(b"From: ") :]
    for number in range(60):
        (scratch.maildir / ".Junk/new" / str(number)).write_bytes(undated + b"Draw %d\n" % number)
    jobs = run_jobs(scratch.setup("cron"))
    assert [(job.returncode, job.stdout, job.stderr) for job in jobs] == [(0, b"", b"")] * 2
    assert scratch.learned() == plus(before, spam=60)
    assert json.loads(run("prior", "--json", "--db", scratch.db).stdout)["prior_origin"] == "set"


def test_jobs_are_silent_without_mail_and_speak_when_they_fail(install):
    scratch = install()
    crontab = scratch.setup("cron")
    assert not any(job.returncode or job.stdout or job.stderr for job in run_jobs(crontab))
    shutil.rmtree(scratch.maildir)
    assert all(job.returncode and b"Maildir" in job.stderr for job in run_jobs(crontab))
