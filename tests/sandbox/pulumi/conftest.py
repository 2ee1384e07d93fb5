import pytest

from pulumi_engine.stacks import LANGUAGES, Stack, engine
from tests.sandbox.pulumi.shop import Shop


@pytest.fixture(scope="session")
def pulumi_env(sandbox, tmp_path_factory):
    with engine(sandbox, tmp_path_factory.mktemp("engine")) as env:
        yield env


@pytest.fixture
def shop_in(sandbox, pulumi_env, tmp_path, unique):
    return lambda language, **env: Shop(sandbox, Stack(pulumi_env | env, tmp_path, language, unique))


@pytest.fixture(params=LANGUAGES)
def shop(request, shop_in):
    return shop_in(request.param)
