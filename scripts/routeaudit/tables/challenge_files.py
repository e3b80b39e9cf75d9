"""Finding and loading challenge specs: a folder of them, or the toy ones."""

from pathlib import Path

from routeaudit.errors import InputError
from routeaudit.files import read_json
from routeaudit.tables.challenges import Challenge, parse_challenge
from routeaudit.tables.toy import TOY_FILE, toys

TOY = "toy"
MAX_SPEC_BYTES = 64 * 2**20


def spec_files(where: str | Path) -> list[Path]:
    if str(where) == TOY:
        return [TOY_FILE]
    # A name with a leading dot is an editor's or macOS's companion of a file.
    if paths := sorted(Path(where).glob("[!.]*.json")):
        return paths
    remedy = f"Write some with `routeaudit challenges`, or name '{TOY}'."
    raise InputError(where, "this is not a folder of challenge specs (*.json)", remedy)


def load_challenges(where: str | Path) -> list[Challenge]:
    if str(where) == TOY:
        challenges = [toy.challenge for toy in toys()]
    else:
        challenges = [_read(path) for path in spec_files(where)]
    return sorted(challenges, key=lambda challenge: challenge.instance_id)


def load_challenge(where: str | Path, instance_id: str) -> Challenge:
    if str(where) == TOY:
        return next(toy for toy in load_challenges(TOY) if toy.instance_id == instance_id)
    return _read(Path(where, f"{instance_id}.json"))


def _read(path: Path) -> Challenge:
    if path.is_file() and path.stat().st_size > MAX_SPEC_BYTES:
        raise InputError(path, "a spec is limited to 64 MiB", "Use `repository` for a large tree.")
    challenge = parse_challenge(read_json(path), path)
    if challenge.instance_id != path.stem:
        problem = f"this is the spec of '{challenge.instance_id}'"
        raise InputError(path, problem, f"Name the file {challenge.instance_id}.json.")
    return challenge
