"""The one error that users are meant to see."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """A fault that the user can mend. It is shown as one message, with no traceback."""

    exit_code = 2

    def __init__(self, where: object, problem: str, remedy: str) -> None:
        super().__init__(where, problem, remedy)

    def __str__(self) -> str:
        return "{}: {}. {}".format(*self.args)


def suggest(name: str, known: Iterable[str]) -> str:
    """A remedy for an unknown name: the nearest known one, else the list of them."""
    options = sorted(known)
    if nearest := get_close_matches(name.lower(), options, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(options[:30])}."


def of_the_disk(error: OSError) -> InputError | None:
    """Where the system's error is one that the user can mend."""
    where = error.filename or "the working folder"
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return InputError(where, "the disk is full", "Make room, then run again.")
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        remedy = (
            "Results are written under the working folder, so run from one that you can write to."
        )
        return InputError(where, f"this can't be used ({error.strerror})", remedy)
    return None
