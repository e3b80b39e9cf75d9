"""Takes what describes the machine out of the tools' files, and changes nothing else."""

import gzip
import re
import zipfile
from pathlib import Path

import inspect_ai.log  # noqa: F401  It teaches zipfile to compress as Inspect does.

PRIVATE = {
    rb'("(?:traceback|traceback_ansi|pretty_env_info)": ?)"(?:[^"\\]|\\.)*"': rb'\1""',
    re.escape(bytes(Path.cwd())) + b"/?": b"",
    rb"127\.0\.0\.1:\d+": b"example.org",
}


def scrubbed(content: bytes) -> bytes:
    for pattern, replacement in PRIVATE.items():
        content = re.sub(pattern, replacement, content)
    return content


for path in Path().glob("[ilp]*/**/*.json*"):
    path.write_bytes(scrubbed(path.read_bytes()))
for path in Path().glob("promptfoo/*.json"):  # They are mostly zeros and indentation.
    path.with_suffix(".json.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    path.unlink()
for path in Path().glob("inspect/**/*.eval"):
    with zipfile.ZipFile(path) as old:
        members = [(member, old.read(member)) for member in old.infolist()]
    with zipfile.ZipFile(path, "w") as new:
        for member, content in members:
            new.writestr(member, scrubbed(content))
