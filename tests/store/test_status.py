import json
import os

from tests.store.models import checked, query
from tests.store.processes import succeed


def test_missing_model_is_not_created(db):
    facts = json.loads(succeed("status", "--json", "--db", db))
    assert (facts["size"], facts["tokens"], facts["last_training"]) == (0, 0, None)
    assert facts["messages"] == {"ham": 0, "spam": 0}
    assert "spamfilter train" in facts["advice"]
    assert not os.listdir(db.parent)


def test_facts(trained):
    facts = checked(trained)
    assert (facts["path"], facts["size"]) == (str(trained), trained.stat().st_size)
    assert [(facts["tokens"],)] == query(trained, "SELECT count(*) FROM tokens")
    assert (facts["prior"], facts["check"]) == (0.5, "ok")
    text = succeed("status", "--db", trained)
    assert "Messages:      30 ham, 30 spam\n" in text
    assert f"Last training: {facts['last_training']}\n" in text
    assert "Check:" not in text


def test_advice(trained):
    def advice(**state):
        for name, value in state.items():
            query(trained, f"UPDATE state SET value = {value} WHERE name = '{name}'")
        return json.loads(succeed("status", "--json", "--db", trained))["advice"]

    assert advice(ham=3).startswith("too little training: 3 ham and 30 spam")
    assert advice(ham=500).startswith("train more spam")
    assert advice(spam=500) is None
    assert advice(last_training=1e9).startswith("train on recent mail")
