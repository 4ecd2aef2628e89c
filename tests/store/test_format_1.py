"""Every release must open a model of the first format.

`format-1.db.xz` was trained on every second message of `corpus/`. Never make it anew.
"""

import json
import lzma
from pathlib import Path

import pytest

from tests.store.models import checked, learned
from tests.store.processes import succeed
from tests.support import SAMPLES


@pytest.fixture
def old(db):
    db.write_bytes(lzma.decompress(Path(__file__).with_name("format-1.db.xz").read_bytes()))
    return db


def assert_samples_lean_the_right_way(db):
    for name in ("ham", "ham-id", "spam", "spam-id"):
        verdict = json.loads(succeed("classify", "--json", SAMPLES / f"{name}.eml", "--db", db))
        assert "reason" not in verdict
        assert (verdict["log_odds"] > 0) == name.startswith("spam"), name


def test_opens_whole_and_classifies(old):
    assert learned(old) == (32, 28)
    assert checked(old)["tokens"] == 7940
    assert_samples_lean_the_right_way(old)


def test_can_be_trained_further(old, mailbox):
    succeed("train", mailbox, "--db", old)
    assert learned(old) == (44, 40)
    assert_samples_lean_the_right_way(old)
