import pytest

from tests.tiny_encoder import tiny_encoder
from tests.toy_corpus import toy_corpus


@pytest.fixture(scope="session")
def words():
    source, target, _ = toy_corpus()
    return sorted({word for sentence in source + target for word in sentence})


@pytest.fixture(scope="session")
def bert(tmp_path_factory, words):
    return tiny_encoder(tmp_path_factory.mktemp("bert"), words)


@pytest.fixture(scope="session")
def xlm_roberta(tmp_path_factory, words):
    return tiny_encoder(tmp_path_factory.mktemp("xlm-roberta"), words, "xlm-roberta")


@pytest.fixture(params=["bert", "xlm_roberta"])
def folder(request):
    return request.getfixturevalue(request.param)
