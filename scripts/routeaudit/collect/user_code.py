"""The user's own Python functions, which grade or check an attempt."""

import ast
import inspect
import math
import runpy
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from routeaudit.config.grading import Scorer
from routeaudit.errors import InputError
from routeaudit.files import read_text

_ONE_AT_A_TIME = threading.Lock()


class Unscored(Exception):
    """The function raised, or gave no number."""


def files_of(scorer: Scorer | None) -> list[Path]:
    """Its file, and those beside it that it imports, so that editing any of them shows."""
    files = [scorer.file] if scorer and scorer.file else []
    for file in files:
        with suppress(SyntaxError):  # Named when it is loaded.
            for node in ast.walk(ast.parse(read_text(file))):
                names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
                names += [node.module or ""] if isinstance(node, ast.ImportFrom) else []
                for place in (files[0].parent / name.partition(".")[0] for name in names if name):
                    found = [place.with_suffix(".py"), *sorted(place.glob("**/*.py"))]
                    files += [path for path in found if path.is_file() and path not in files]
    return files


@cache
def load(scorer: str, *parameters: str) -> Callable[..., object]:
    file, _, name = scorer.rpartition(":")
    path = Path(file).expanduser()
    sys.path.append(str(path.parent))
    try:
        function = runpy.run_path(str(path)).get(name)
    except (Exception, SystemExit) as error:
        raise InputError(path, f"can't be loaded ({_described(error)})", "Mend it.") from None
    try:
        assert callable(function) and not inspect.iscoroutinefunction(function)
        inspect.signature(function).bind(*parameters)
    except (AssertionError, TypeError):
        remedy = f"Write `def {name}({', '.join(parameters)})`."
        raise InputError(path, f"there is no such function as {name}", remedy) from None
    return function  # type: ignore[no-any-return]


def score(scorer: str, **arguments: str | None) -> float | None:
    """True is 1, and None is no judgement."""
    with _ONE_AT_A_TIME:
        function = load(scorer, *arguments)
        try:
            given = function(*arguments.values())
            if given is None:
                return None
            if isinstance(given, str) or not math.isfinite(number := float(given)):  # type: ignore[arg-type]
                raise ValueError(f"it returned {given!r:.40}")
        except (Exception, SystemExit) as error:
            raise Unscored(_described(error)) from None
    return number


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:200]
