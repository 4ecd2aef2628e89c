import shutil

import pytest

from tests.store.generated import maildir
from tests.store.processes import succeed


@pytest.fixture
def db(tmp_path):
    """A place for a model, in a folder of its own."""
    (tmp_path / "model").mkdir()
    return tmp_path / "model" / "model.db"


@pytest.fixture(scope="session")
def first_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    mail = maildir(folder / "Maildir", 30, first=5000)
    succeed("train", mail, "--db", folder / "model.db", "--config", "/dev/null")
    return folder / "model.db"


@pytest.fixture
def trained(db, first_model):
    """A model of 30 ham and 30 spam, at `db`."""
    return shutil.copy(first_model, db)


@pytest.fixture
def mailbox(tmp_path):
    """12 ham and 12 spam that `trained` does not know."""
    return maildir(tmp_path / "Maildir", 12)
