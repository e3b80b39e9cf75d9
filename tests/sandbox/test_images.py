"""Pinning, against a registry on loopback. Apptainer's own program is a stand-in."""

import os
from pathlib import Path

import pytest

from routeaudit.errors import InputError
from routeaudit.sandbox.backends import SandboxError, Sandboxes, apptainer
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
def pulls(tmp_path, monkeypatch):
    """The file in which Apptainer notes each image that it pulls."""
    (tmp_path / "apptainer").write_text(f'#!/bin/sh\ntouch "$4"; echo "$5" >> {tmp_path}/pulls\n')
    (tmp_path / "apptainer").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("APPTAINER_CACHEDIR", str(tmp_path))
    return tmp_path / "pulls"


def test_a_tag_is_pinned_once_and_drift_is_refused(registry, pulls, vary, tmp_path):
    image, tags = registry
    sandboxes, challenge = Sandboxes("apptainer", tmp_path / "pins"), vary(image=image)
    assert sandboxes.digest(challenge) is None
    assert sandboxes.prepare(challenge, check_drift=True) == OLD
    tags["latest"] = NEW
    assert sandboxes.prepare(challenge) == sandboxes.digest(challenge) == OLD
    assert pulls.read_text() == f"docker://{image}@{OLD}\n"
    with pytest.raises(InputError, match=f"was {OLD} and is now {NEW}"):
        sandboxes.prepare(challenge, check_drift=True)
    assert sandboxes.digest(vary(image=f"{image}@{NEW}")) == NEW


def test_apptainer_removes_its_own_file_and_not_the_users(pulls, vary, tmp_path):
    sandboxes, own = Sandboxes("apptainer", tmp_path / "pins"), tmp_path / "own.sif"
    own.touch()
    for image, files in {f"app@{OLD}": 2, str(own): 1}.items():
        challenge = vary(image=image, files={})
        with sandboxes.holding(challenge):
            with apptainer.launcher(image, sandboxes.prepare(challenge)) as command:
                assert Path(command[-1]).is_file()
            assert len([*tmp_path.rglob("*.sif")]) == files
        assert [*tmp_path.rglob("*.sif")] == [own]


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
