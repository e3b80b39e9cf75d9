import pytest

from collect.shop import KEY, PRICES, Shop, scripted
from routeaudit.llm.scripted import ScriptedServer


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", KEY)
    with ScriptedServer(scripted(), PRICES, KEY) as serving:
        yield serving


@pytest.fixture
def shop(tmp_path, server):
    return Shop(tmp_path, server)
