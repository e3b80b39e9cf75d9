"""Pinning, against a registry on loopback. The engine's own program is a stand-in."""

import json
import os

import pytest

from routeaudit.errors import InputError
from routeaudit.sandbox.backends import SandboxError, Sandboxes, docker
from routeaudit.sandbox.backends.images import registry_digest, repository_of

OLD, NEW = "sha256:" + "a" * 64, "sha256:" + "b" * 64


@pytest.fixture
def registry(http_server):
    def answer(request):
        if request.path == "/token?scope=pull":
            return 200, {}, b'{"token": "anyone"}'
        if request.headers["Authorization"] != "Bearer anyone":
            return 401, {"WWW-Authenticate": f'Bearer realm="{url}/token",scope="pull"'}, b""
        digest = tags.get(request.path.removeprefix("/v2/team/app/manifests/"))
        return (200, {"Docker-Content-Digest": digest}, b"") if digest else (404, {}, b"")

    tags, url = {"latest": OLD}, http_server(answer)
    return f"{url.removeprefix('http://')}/team/app", tags


@pytest.fixture
def program(tmp_path, monkeypatch):
    def install(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return install


def test_a_tag_is_pinned_once_and_drift_is_refused(registry, program, vary, tmp_path):
    program("apptainer", f'echo "$@" > {tmp_path}/called')
    image, tags = registry
    sandboxes, challenge = Sandboxes("apptainer", tmp_path / "pins"), vary(image=image)
    assert sandboxes.digest(challenge) is None
    assert sandboxes.prepare(challenge, check_drift=True) == OLD
    tags["latest"] = NEW
    assert sandboxes.prepare(challenge) == sandboxes.digest(challenge) == OLD
    assert f"docker://{image}@{OLD}" in (tmp_path / "called").read_text()
    with pytest.raises(InputError, match=f"was {OLD} and is now {NEW}"):
        sandboxes.prepare(challenge, check_drift=True)
    assert sandboxes.digest(vary(image=f"{image}@{NEW}")) == NEW


def test_an_unknown_tag_is_explained(registry):
    with pytest.raises(SandboxError, match="gave no digest"):
        registry_digest(f"{registry[0]}:absent")


@pytest.mark.parametrize("suffix", ["", ":1.2", f"@{OLD}", f":1.2@{OLD}"])
@pytest.mark.parametrize("name", ["python", "host:5000/team/app"])
def test_a_repositorys_name(name, suffix):
    assert repository_of(name + suffix) == name


@pytest.mark.sandboxed
def test_bubblewrap_refuses_a_repository_inside_an_image(sandboxes, vary):
    with pytest.raises(InputError, match="docker or apptainer"):
        sandboxes.check(vary(files={}))


@pytest.mark.parametrize(
    ("listed", "expected"),
    [([f"other@{NEW}", f"python@{OLD}"], OLD), ([], f"local:{NEW}")],
    ids=["pulled", "built here"],
)
def test_dockers_digest_is_that_of_the_named_repository(program, listed, expected):
    program("docker", f"echo '{json.dumps([{'Id': NEW, 'RepoDigests': listed}])}'")
    assert docker.current_digest("docker.io/library/python:3.11") == expected
