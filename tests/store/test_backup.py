import os
import shutil

import pytest

from tests.store.generated import fill
from tests.store.models import checked, files_in, held, learned, query, tables
from tests.store.processes import Process, attempt, succeed


def test_copy_holds_what_is_still_in_the_log(trained, tmp_path):
    copy = tmp_path / "copy.db"
    with held(trained, "REPLACE INTO state VALUES ('prior', 0.75), ('prior_until', 1e10)"):
        assert succeed("backup", copy, "--db", trained) == f"Copied the model to {copy}.\n"
    assert sorted(os.listdir(tmp_path)) == ["copy.db", "model"]
    assert checked(copy)["prior"] == 0.75


def test_copies_made_during_training_are_consistent(trained, tmp_path):
    processes = []
    for number, path in enumerate(fill(tmp_path / "Junk", "spam", range(10))):
        processes.append(Process("train", "--spam", path, "--db", trained))
        processes.append(Process("backup", tmp_path / f"{number}.db", "--db", trained))
    assert [process.wait().status for process in processes] == [0] * 20
    assert all((30, 30) <= learned(tmp_path / f"{number}.db") <= (30, 40) for number in range(10))


def test_copy_replaces_an_older_one_and_can_be_restored_and_trained(trained, tmp_path, mailbox):
    copy = shutil.copy(trained, tmp_path / "copy.db")
    succeed("train", mailbox, "--db", trained)
    succeed("backup", copy, "--db", trained)
    assert tables(copy) == tables(trained)
    trained.unlink()
    succeed("backup", trained, "--db", copy)
    succeed("forget", mailbox, "--db", trained)
    assert learned(trained) == (30, 30)
    assert query(trained, "PRAGMA journal_mode") == [("wal",)]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("model.db", "the model itself"),
        ("model.db-wal", "the model itself"),
        ("letter.txt", "not an SQLite database"),
        ("other.db", "another program's"),
        ("crashed.db", "in use"),
        ("missing/copy.db", "No such file"),
    ],
)
def test_no_other_file_is_overwritten(name, cause, trained):
    trained.with_name("letter.txt").write_text("Dear Ana")
    trained.with_name("crashed.db-wal").write_text("another file's log")
    query(trained.with_name("other.db"), "CREATE TABLE bookmarks (url)")
    before = files_in(trained.parent)
    status, output = attempt("backup", trained.parent / name, "--db", trained)
    assert status != 0
    assert cause in output
    assert files_in(trained.parent) == before


def test_model_in_use_is_not_overwritten(trained, first_model):
    with held(trained, "SELECT * FROM state"):
        assert "in use" in attempt("backup", trained, "--db", first_model).output


def test_missing_model(db):
    for command in (["backup", db.with_name("copy.db")], ["status", "--check"]):
        status, output = attempt(*command, "--db", db)
        assert status == os.EX_NOINPUT
        assert "there is no model" in output
    assert not os.listdir(db.parent)
