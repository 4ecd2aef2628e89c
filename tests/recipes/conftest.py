import pytest

from tests.recipes.scratch import PLAIN, Scratch
from tests.support import CORPUS, run


@pytest.fixture(scope="session")
def sample_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipes") / "model.db"
    run("train", CORPUS, "--db", path, "--config", "/dev/null")
    return path


@pytest.fixture
def install(tmp_path, sample_model):
    return lambda name=PLAIN: Scratch(tmp_path / name, sample_model)
