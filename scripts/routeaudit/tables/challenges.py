"""Challenge specs: a repository with a fault, and hidden tests that tell when it is mended."""

import json
from base64 import b64decode
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from routeaudit.config.base import Settings, explain
from routeaudit.errors import InputError
from routeaudit.files import digest

# No cell's result depends on these, so editing them never makes one stale.
LABELS = {"repo", "difficulty", "dataset", "patch", "repository", "environment"}


def _inside_the_tree(name: str) -> str:
    path = PurePosixPath(name)
    if not path.parts or path.is_absolute() or {"..", ".git"} & {*path.parts}:
        raise ValueError(f"'{name}' is outside the working tree. Start at the repository's root.")
    return name


def _base64(text: str) -> str:
    try:
        b64decode(text, validate=True)
    except ValueError:
        raise ValueError("a file is not in base64. Encode it with `base64 -w0`.") from None
    return text


def _unpacked(tests: Any) -> Any:
    """SWE-bench keeps its lists as JSON inside a string."""
    return json.loads(tests) if isinstance(tests, str) and tests.startswith("[") else tests


TreePath = Annotated[str, AfterValidator(_inside_the_tree)]
Base64 = Annotated[str, AfterValidator(_base64)]
Tests = Annotated[list[str], BeforeValidator(_unpacked)]
Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class Challenge(Settings):
    instance_id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=150)
    """Names the task, and the spec's file."""
    repo: str = Field(min_length=1)
    """The project. Samples spread over projects, and folds hold out whole ones."""
    problem_statement: str = Field(min_length=1)
    """All that the agent is told."""
    difficulty: str | None = None
    """A label such as easy or hard. Samples spread over these too."""
    dataset: str | None = None
    """Where the spec came from."""
    multimodal: bool = False
    """Whether a model needs to see pictures."""
    pictures: list[str] = []
    """The URLs of the pictures that go with the problem statement."""

    image: str | None = Field(default=None, pattern=r"^[\w./][^\s]*$")
    """The image for Docker or Apptainer. Without `files` or `repository`, it holds /testbed."""
    environment: Path | None = None
    """A virtual environment for bubblewrap. Default: this machine's Python, with no venv."""
    files: dict[TreePath, str] = {}
    """The working tree, as the text of each file."""
    repository: Path | None = None
    """A git repository on this machine, from which the tree of `base_commit` is taken."""
    base_commit: str | None = Field(default=None, pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")
    """The full hash of the commit that has the fault."""
    generated: dict[TreePath, Base64] = {}
    """Files that a build would add to the working tree, in base64. The agent sees them."""
    variables: dict[Variable, str] = {}
    """Environment variables, for the agent's commands and the tests."""

    patch: str = Field(min_length=1)
    """A known fix, as a git diff. It shows that the tests can be passed."""
    test_patch: str = ""
    """The hidden tests, as a git diff. The files that it touches are reset first."""
    test_command: str | None = None
    """Runs the tests, and prints each one's result."""
    eval_script: str | None = None
    """SWE-bench's script, which installs and runs the hidden tests in place of `test_command`."""
    assets: dict[TreePath, Base64] = {}
    """Binary files that the tests need, in base64."""
    log_parser: str = "parse_log_pytest"
    """The swebench function that reads the tests' output."""
    eval_type: Literal["pass_and_fail", "fail_only"] = "pass_and_fail"
    """`fail_only` suits runners that don't name the tests that pass."""
    FAIL_TO_PASS: Tests = Field(min_length=1)
    """The tests that a fix must mend."""
    PASS_TO_PASS: Tests = []
    """The tests that a fix must not break."""

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if bool(self.test_command) == bool(self.eval_script):
            raise ValueError("the tests need one way to run. Give test_command or eval_script.")
        if self.files and self.repository:
            raise ValueError("there are two working trees. Keep `files` or `repository`.")
        if self.in_image and not self.image:
            raise ValueError("there is no working tree. Give `files`, `repository` or `image`.")
        if self.repository and not self.base_commit:
            raise ValueError("`repository` has no commit. Add `base_commit`.")
        return self

    @property
    def in_image(self) -> bool:
        return not (self.files or self.repository)

    @cached_property
    def digest(self) -> str:
        """Leaves out defaults, so that a field added by a later release makes no cell stale."""
        return digest(self.model_dump(mode="json", exclude=LABELS, exclude_defaults=True))

    def save(self, folder: Path) -> None:
        text = self.model_dump_json(indent=1, exclude_defaults=True)
        draft = folder / f".{self.instance_id}.draft"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            draft.write_text(text + "\n", encoding="utf-8")
            draft.replace(folder / f"{self.instance_id}.json")
        except OSError as error:
            problem = f"specs can't be written here ({error.strerror})"
            raise InputError(folder, problem, "Name another folder.") from None


def nested_order(challenges: Iterable[Challenge], seed: int) -> list[Challenge]:
    """Projects take turns, as do a project's difficulties. A sample is a prefix of this order."""
    order = sorted(challenges, key=lambda challenge: digest([seed, challenge.instance_id]))
    order = _take_turns(order, [(c.multimodal, c.repo, c.difficulty) for c in order])
    order = _take_turns(order, [(c.multimodal, c.repo) for c in order])
    return sorted(order, key=lambda challenge: challenge.multimodal)


def _take_turns(challenges: list[Challenge], groups: Iterable[object]) -> list[Challenge]:
    """Each group's first, then each group's second, and so on."""
    seen: Counter[object] = Counter()
    turns = {}
    for challenge, group in zip(challenges, groups, strict=True):
        turns[challenge.instance_id] = seen[group]
        seen[group] += 1
    return sorted(challenges, key=lambda challenge: turns[challenge.instance_id])


def parse_challenge(fields: Any, where: object) -> Challenge:
    try:
        return Challenge.model_validate(fields)
    except ValidationError as error:
        raise InputError(where, *explain(error)) from None
