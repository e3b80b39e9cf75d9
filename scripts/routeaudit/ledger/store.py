"""The ledger: a folder of all that was paid for. docs/ledger.md is the promise of its format.

A record is named by a digest of what determines it, and is written once and never changed.
Reading takes no lock and needs no library.
"""

import errno
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from uuid import uuid4

from routeaudit.errors import InputError
from routeaudit.files import Json, digest, files_under, read_json
from routeaudit.llm.faults import Halt

FORMAT = 1
RESTORE = "Restore it from a copy: the ledger's files are never edited."
MAKE_ROOM = "Make room, then run again."


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@contextmanager
def writing_to(path: Path, is_new: bool = True) -> Iterator[None]:
    try:
        if is_new and not path.parent.is_dir():
            path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: Path, error: OSError) -> Halt:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return Halt(path, f"the disk is full ({error.strerror})", MAKE_ROOM)
    remedy = "Choose a folder that you can write to, on a file system with locks and hard links."
    return Halt(path, f"no ledger can be kept here ({error.strerror})", remedy)


def check_format(entry: object, where: object) -> None:
    version = entry.get("format") if isinstance(entry, dict) else None
    if not isinstance(version, int):
        raise InputError(where, "this is not a ledger entry", RESTORE)
    if version > FORMAT:
        raise InputError(where, f"this has ledger format {version}", "Upgrade routeaudit.")


@dataclass(frozen=True)
class Record:
    path: Path
    created: str
    identity: Json
    body: Json

    @property
    def key(self) -> str:
        return self.path.stem

    @classmethod
    def read(cls, path: Path) -> "Record":
        try:
            content = read_json(path)
        except InputError as error:
            raise InputError(error.args[0], error.args[1], RESTORE) from None
        check_format(content, path)
        if content.pop("sha256", None) != digest(content):
            raise InputError(path, "this record doesn't match its checksum", RESTORE)
        if (content["kind"], digest(content["identity"])) != (path.parents[1].name, path.stem):
            raise InputError(path, "this record is filed under another's name", RESTORE)
        return cls(path, content["created"], content["identity"], content["body"])


class Ledger:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser()

    def path(self, kind: str, identity: Json) -> Path:
        return self.path_of(kind, digest(identity))

    def path_of(self, kind: str, key: str) -> Path:
        return self.root.joinpath("records", kind, key[:2], f"{key}.json")

    def get(self, kind: str, identity: Json) -> Record | None:
        path = self.path(kind, identity)
        return Record.read(path) if path.exists() else None

    def put(self, kind: str, identity: Json, body: Json) -> Record:
        """File a record, and return the one that stands: the first writer wins."""
        content: Json = {"format": FORMAT, "kind": kind, "created": now(), "identity": identity}
        content["body"] = json.loads(json.dumps(body, allow_nan=False))
        path = self.path(kind, identity)
        draft = path.with_name(f".{uuid4().hex}.draft")
        with writing_to(path):
            try:
                with draft.open("x", encoding="ascii") as file:
                    file.write(json.dumps(content | {"sha256": digest(content)}))
                    file.flush()
                    os.fsync(file.fileno())
                os.link(draft, path)  # Atomic on NFS too. Unlike a rename, it never replaces.
            except FileExistsError:
                return Record.read(path)
            finally:
                draft.unlink(missing_ok=True)
        return Record(path, content["created"], identity, content["body"])

    def paths(self, *kinds: str) -> list[Path]:
        """Of these kinds, or else of all."""
        found = (self.root.glob(f"records/{kind}/*/[!.]*.json") for kind in kinds or "*")
        return sorted(chain.from_iterable(found), key=str)

    def records(self, kind: str) -> Iterator[Record]:
        return map(Record.read, self.paths(kind))

    def files(self) -> list[Path]:
        """All but locks and drafts, so that a copy can be validated and resumed."""
        parts = sorted(path for path in self.root.glob("*") if path.name != "locks")
        return [file for part in parts for file in files_under(part) if file.name[0] != "."]

    def journal(self, study: str) -> Path:
        return self.root / "journals" / f"{study}.jsonl"

    def journals(self) -> list[Path]:
        return sorted(self.root.glob("journals/[!.]*.jsonl"))

    def tape(self, key: str) -> Path:
        return self.root / "tapes" / key[:2] / f"{key}.jsonl"

    def tapes(self) -> list[Path]:
        return sorted(self.root.glob("tapes/*/[!.]*.jsonl"))

    def meter(self, provider: str) -> Path:
        return self.root / "meters" / f"{digest(provider)[:16]}.jsonl"

    def lock(self, name: str) -> Path:
        return self.root / "locks" / f"{name}.lock"


def fingerprint(files: Iterable[Path]) -> str:
    """Of some of a ledger's files. Each is written once or only grows, so none need be read."""
    return digest([(file.name, file.stat().st_size) for file in files])
