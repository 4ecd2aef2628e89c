import pytest

from tests.recipes import unprivileged
from tests.recipes.scratch import PLAIN, Scratch


@pytest.fixture
def install(tmp_path, corpus_model):
    return lambda name=PLAIN: Scratch(tmp_path / name, corpus_model)


@pytest.fixture(scope="session")
def command():
    """A `spamfilter` that the user of the mail servers can run."""
    with unprivileged.folder() as folder:
        yield unprivileged.command(folder)
