import subprocess
import sys

import pytest

from spamfilter.classify.verdict import Verdict
from spamfilter.daemon.points import stamped
from spamfilter.evaluation.other_filters import FLAGGED, NOT_SPAM, SPAM, verdicts
from spamfilter.mail.raw import RawMessage
from tests.support import mail, program

STATUS = "X-Spam-Status: {}, score=5.1 required=5.0 tests=BAYES_99,\n\tHTML_MESSAGE version=4.0.1\n"
RESULT = "X-Spamd-Result: default: {} [7.20 / 15.00];\n\tBAYES_SPAM(5.10)[99.99%]\n"


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ("", {}),
        ("X-Bogosity: Spam, tests=bogofilter, version=1.2.5\n", {"bogofilter": SPAM}),
        ("X-Bogosity: Ham, tests=bogofilter, spamicity=0.000000\n", {"bogofilter": NOT_SPAM}),
        ("x-bogosity: Yes, tests=bogofilter, version=0.92.8\n", {"bogofilter": SPAM}),
        ("X-Bogosity: nonsense\n", {}),
        (STATUS.format("Yes") + STATUS.format("No"), {"SpamAssassin": SPAM}),
        (STATUS.format("No") + "X-Spam-Flag: YES\n", {"SpamAssassin": NOT_SPAM}),
        ("X-Spam-Flag: YES\n", {"SpamAssassin": FLAGGED}),
        ("X-Spam-Status: Yes, score=7.20\n", {"rspamd": SPAM}),
        (RESULT.format("True"), {"rspamd": SPAM}),
        (RESULT.format("False"), {"rspamd": NOT_SPAM}),
        (RESULT.format("False") + "X-Spam: Yes\n", {"rspamd": SPAM}),
        (RESULT.format("False") + "X-Spam-Flag: YES\n", {"rspamd": SPAM}),
        (RESULT.format("False") + "X-Rspamd-Action: add header\n", {"rspamd": SPAM}),
        ("X-Spam-Action: greylist\n", {"rspamd": NOT_SPAM}),
        (STATUS.format("Yes") + RESULT.format("False"), {"SpamAssassin": SPAM, "rspamd": NOT_SPAM}),
    ],
)
def test_verdicts_are_read(headers, expected):
    assert verdicts(RawMessage(mail(headers=headers))) == expected


def test_our_own_verdicts_are_not_taken_for_another_filter(model):
    assert verdicts(RawMessage(stamped(mail(), Verdict("spam", 9.0), 10.1))) == {}
    command = [sys.executable, "-c", "from spamfilter.cli.bogofilter import main; main()", "-pe"]
    passed = subprocess.run(command, input=mail(), capture_output=True, check=True).stdout
    assert b"X-Bogosity" in passed
    assert verdicts(RawMessage(passed)) == {}


def test_the_verdict_of_the_real_bogofilter_is_read(tmp_path):
    command = [program("bogofilter"), "-d", tmp_path]
    subprocess.run([*command, "-n"], input=mail(), check=True)
    passed = subprocess.run([*command, "-p", "-e"], input=mail(), capture_output=True, check=True)
    assert verdicts(RawMessage(passed.stdout)) == {"bogofilter": NOT_SPAM}
