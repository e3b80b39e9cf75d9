import pytest

from collect.live_study import KEY, PRICES, LiveStudy, scripted
from routeaudit.llm.scripted import ScriptedServer


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("PROVIDER_KEY", KEY)
    with ScriptedServer(scripted(), PRICES, KEY) as serving:
        yield serving


@pytest.fixture
def study(tmp_path, server):
    return LiveStudy(tmp_path, server)
