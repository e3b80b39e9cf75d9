"""Pulling and removing images, against a small Engine API on loopback. No container starts."""

import json
import os
from dataclasses import replace
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from collect.live_study import KEY, PRICES, LiveStudy, scripted
from routeaudit.llm.scripted import ScriptedServer
from routeaudit.sandbox.backends import SandboxError, Sandboxes, docker

DIGEST, ID = "sha256:" + "a" * 64, "sha256:" + "b" * 64
REFERENCE = f"team/app@{DIGEST}"


class Engine:
    """Knows one image, which is here while it has a name."""

    def __init__(self):
        self.names, self.pulls, self.id = [], 0, "one"
        self.online, self.has_container, self.pull_error = True, False, None

    def __call__(self, request):
        url = urlsplit(request.path)
        path = unquote(url.path).removeprefix("/v1.47")
        status, *documents = self.answer(request.command, path, parse_qs(url.query))
        chunks = [json.dumps(document).encode() + b"\n" for document in documents]
        if path != "/images/create":
            return status, {}, chunks[0]
        body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in [*chunks, b""])
        return status, {"Transfer-Encoding": "chunked"}, body

    def answer(self, method, path, query):
        name = path.removeprefix("/images/").removesuffix("/json")
        if path in ("/version", "/info"):
            return 200, {"ApiVersion": "1.47", "ID": self.id}
        if path.startswith("/distribution/"):
            found = 200, {"Descriptor": {"digest": DIGEST}}
            return found if self.online else (403, {"message": "access is denied"})
        if path == "/images/json":
            return 200, [{"Id": ID}] if self.names else []
        if path == "/images/create":
            self.pulls += 1
            if self.pull_error:
                return 200, {"errorDetail": {"message": self.pull_error}}
            self.names.append(f"{query['fromImage'][0]}@{query['tag'][0]}")
            layers = [("a", 1e6), ("b", 3e6), ("a", 2e6)]
            news = {"status": "Downloading"}
            return 200, *(news | {"id": i, "progressDetail": {"current": n}} for i, n in layers)
        if name not in self.names:
            return 404, {"message": f"No such image: {name}"}
        if method == "DELETE":
            if self.has_container and query["force"] == ["False"]:
                return 409, {"message": "conflict: a container is using it"}
            self.names.remove(name)
            return 200, []
        digests = [name for name in self.names if "@" in name]
        return 200, {"Id": ID, "RepoDigests": digests, "RepoTags": [*{*self.names} - {*digests}]}


@pytest.fixture
def engine(http_server, tmp_path, monkeypatch):
    (tmp_path / "docker").write_text("#!/bin/sh\necho 'no container starts here'\n")
    (tmp_path / "docker").chmod(0o755)
    for name in [name for name in os.environ if name.startswith(("DOCKER_", "APPTAINER_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("DOCKER_HOST", http_server(engine := Engine()).replace("http", "tcp"))
    return engine


@pytest.fixture
def sandboxes(engine, tmp_path):
    return Sandboxes("docker", tmp_path / "pins")


@pytest.fixture
def spec(vary):
    return vary(image="team/app:1", files={})


def use(sandboxes, spec):
    with sandboxes.holding(spec):
        return sandboxes.prepare(spec)


def test_an_image_is_pulled_once_and_goes_with_its_last_job(engine, sandboxes, spec, capsys):
    with sandboxes.holding(spec):
        assert use(sandboxes, spec) == use(sandboxes, spec) == DIGEST
        assert (engine.names, engine.pulls) == ([REFERENCE], 1)
    assert not engine.names
    assert "pulled team/app:1: 5 MB" in capsys.readouterr().err


@pytest.mark.parametrize("name", [REFERENCE, f"mirror/app@{DIGEST}"])
def test_an_image_that_the_user_had_stays(engine, sandboxes, spec, name):
    engine.names = [name]
    use(sandboxes, spec)
    assert {*engine.names} == {name, REFERENCE}


@pytest.mark.parametrize(
    "change", [{"names": [REFERENCE, "mine:1"]}, {"has_container": True}, {"id": "another"}]
)
def test_an_image_that_is_no_longer_only_ours_stays(engine, sandboxes, spec, change):
    with sandboxes.holding(spec):
        sandboxes.prepare(spec)
        vars(engine).update(change)
    assert REFERENCE in engine.names


def test_a_shared_or_kept_image_stays_until_a_job_may_remove_it(engine, sandboxes, spec, vary):
    use(sandboxes, vary(image=spec.image))
    use(replace(sandboxes, keep_images=True), spec)
    assert (engine.names, engine.pulls) == ([REFERENCE], 1)
    use(sandboxes, spec)
    assert not engine.names


def test_a_buying_job_removes_its_image(engine, spec, tmp_path, monkeypatch):
    monkeypatch.setenv("PROVIDER_KEY", KEY)
    spec.save(tmp_path / "specs")
    with ScriptedServer(scripted(), PRICES, KEY) as server:
        study = LiveStudy(tmp_path, server)
        study.collect |= {"challenges": str(tmp_path / "specs"), "sandbox": "docker"}
        study.buy()
    assert (engine.names, engine.pulls) == ([], 1)


@pytest.mark.parametrize(("names", "digest"), [([REFERENCE], DIGEST), ([], f"local:{ID}")])
def test_without_a_registry_the_digest_is_the_local_images(engine, names, digest):
    engine.online, engine.names = False, ["team/app:1", f"other@{ID}", *names]
    assert docker.current_digest("team/app:1") == digest


def test_each_fault_is_named(engine, sandboxes, spec, tmp_path, monkeypatch):
    engine.online = False
    with pytest.raises(SandboxError, match="access is denied"):
        use(sandboxes, spec)
    engine.online, engine.pull_error = True, "no space left on device"
    with pytest.raises(SandboxError, match="no space left"):
        use(sandboxes, spec)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent")
    with pytest.raises(SandboxError, match="check that its engine runs"):
        use(sandboxes, spec)
