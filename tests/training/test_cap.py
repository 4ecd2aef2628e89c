import pytest

from tests.store.generated import maildir
from tests.store.models import checked, filtered
from tests.store.processes import succeed

CAP = 10_000
WORDS = 150


@pytest.fixture
def train(db, tmp_path):
    (tmp_path / "config.toml").write_text(f"max_tokens = {CAP}")

    def train_on(each, first):
        """Every message is learned with the wrong label first, so that none is too easy to keep."""
        mail = maildir(tmp_path / f"Maildir{first}", each, first, unique_words=WORDS)
        for paths in (["--ham", mail / ".Junk"], ["--spam", mail / "cur"], [mail]):
            succeed("train", *paths, "--db", db, "--config", tmp_path / "config.toml")
            status = checked(db)
            assert status["tokens"] <= CAP
            assert status["size"] < 120 * CAP
        return status

    return train_on


@pytest.mark.parametrize("runs", [1, 5])
def test_cap_holds_on_ten_times_as_many_words(runs, train, db):
    each = 10 * CAP // WORDS // 2 // runs + 1
    for run in range(runs):
        status = train(each, run * each)
    assert status["messages"] == {"ham": each * runs, "spam": each * runs}
    assert status["tokens"] > CAP // 2
    assert not filtered(db).startswith("ham")
