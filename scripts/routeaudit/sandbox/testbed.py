"""A fresh sandbox with a challenge's working tree at /testbed, as agent and grader both get it."""

import io
import shlex
import subprocess
import tarfile
from base64 import b64decode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from routeaudit.errors import InputError
from routeaudit.sandbox.backends import Sandbox, Sandboxes
from routeaudit.tables.challenges import Challenge

# A repository of our own beside the tree's, so that no setting, hook or commit of the agent's
# changes what is captured. Its attributes keep git from converting any file's bytes.
RECORDS = "/tmp/.routeaudit"
VERBATIM = "* -text -filter -ident -working-tree-encoding"
GIT = f"HOME=/nonexistent GIT_CONFIG_NOSYSTEM=1 git --git-dir={RECORDS} --work-tree=/testbed"

START_RECORDS = f"""
git init -q --bare --template= {RECORDS} && mkdir {RECORDS}/info
echo '{VERBATIM} !diff' > {RECORDS}/info/attributes
printf '%s\\n' __pycache__/ .pytest_cache/ > {RECORDS}/info/exclude
"""
START_REPOSITORY = f"""
cd /testbed && find . -mindepth 1 -delete
git -c init.defaultBranch=main init -q --template= && mkdir .git/info
echo '{VERBATIM}' > .git/info/attributes
git config user.name agent && git config user.email agent@sandbox.invalid
"""
# A fixed date, so that the agent sees the same commit in every run.
COMMIT = "env GIT_{AUTHOR,COMMITTER}_DATE=2000-01-01T00:00Z git commit -qm Base --allow-empty"


@contextmanager
def open_testbed(sandboxes: Sandboxes, challenge: Challenge) -> Iterator[Sandbox]:
    with sandboxes.open(challenge) as sandbox:
        sandbox.check(START_RECORDS + ("" if challenge.in_image else START_REPOSITORY))
        if challenge.files:
            files = {name: text.encode() for name, text in challenge.files.items()}
            sandbox.put(f"{RECORDS}/tree", archive(files))
            sandbox.check(f"cd /testbed; tar -xmof {RECORDS}/tree; git add -Af; {COMMIT}")
        elif challenge.repository:
            # One tree's objects and no others. `git archive` would drop export-ignored files.
            tree = base_tree(challenge.repository, challenge.base_commit)
            pack = host_git(challenge.repository, "pack-objects", "--revs", "--stdout", send=tree)
            sandbox.put(f"{RECORDS}/tree", pack)
            unpack = f"git index-pack --stdin < {RECORDS}/tree; rm {RECORDS}/tree"
            checkout = f"git read-tree -u --reset {tree.decode().strip()}"
            sandbox.check(f"cd /testbed; {unpack}; {checkout}; {COMMIT}")
        if challenge.generated:
            sandbox.put(f"{RECORDS}/generated", archive_of_base64(challenge.generated))
            sandbox.check(f"tar -xmof {RECORDS}/generated -C /testbed")
        yield sandbox


def in_testbed(command: str, variables: Mapping[str, str]) -> str:
    # Python trusts cached bytecode after an edit of the same size within the same second.
    variables = {"PYTHONDONTWRITEBYTECODE": "1", **variables}
    settings = [f"{name}={value}" for name, value in variables.items()]
    return f"cd /testbed && exec {shlex.join(['env', *settings, 'bash', '-c', command])}"


def archive(files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def archive_of_base64(files: Mapping[str, str]) -> bytes:
    return archive({name: b64decode(content) for name, content in files.items()})


def base_tree(repository: Path, commit: str | None) -> bytes:
    return host_git(repository, "rev-parse", f"{commit}^{{tree}}")


def host_git(repository: Path, *arguments: str, send: bytes = b"") -> bytes:
    """Read the user's own repository. Nothing that an agent has touched is ever read this way."""
    command = ["git", "--literal-pathspecs", "-C", str(repository), *arguments]
    done = subprocess.run(command, input=send, capture_output=True)
    if done.returncode:
        problem = done.stderr.decode(errors="replace").strip().partition("\n")[0].rstrip(".")
        remedy = "Check that this is the repository, and that it has the commit."
        raise InputError(repository, f"git {arguments[0]} failed ({problem})", remedy)
    return done.stdout
