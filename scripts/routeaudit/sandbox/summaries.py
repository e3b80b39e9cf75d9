"""How many tests a runner says that it ran, for runners that don't name those that pass."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_KARMA = re.compile(r"Executed (\d+) of (\d+)")
_OPENLAYERS = re.compile(r"': ok$|^case .*: mismatch", re.MULTILINE)
# The closing lines of Mocha, Jasmine, TAP and unittest. The last three count skipped tests too.
_COUNTED = re.compile(
    r"^ *(\d+) (?:passing|failing)\b|^(\d+) specs?, \d+ failure"
    r"|^# tests (\d+)|^Ran (\d+) tests? in",
    re.MULTILINE,
)
_SKIPPED = re.compile(
    r"failures?, (\d+) pending spec|^# skip(?:ped)? +(\d+)|^(?:OK|FAILED) \(.*skipped=(\d+)",
    re.MULTILINE,
)
# Those of pytest and Jest list each outcome.
_LISTING = re.compile(r"^(?:=* ?\d+ \w+.* in [\d.]+ ?s|Tests: ).*", re.MULTILINE)
_OUTCOME = re.compile(r"(\d+) x?(?:passed|failed)")


def tests_run(log: str) -> int:
    """Passed or failed, but not skipped. 0 where no runner got as far as saying."""
    log = _COLOUR.sub("", log).replace("\r", "")
    # Karma repeats its line as it goes, so the last one for each suite stands.
    karma = {total: int(done) for done, total in _KARMA.findall(log)}
    listed = _OUTCOME.findall("\n".join(_LISTING.findall(log)))
    others = _total(_COUNTED, log) - _total(_SKIPPED, log) + len(_OPENLAYERS.findall(log))
    return sum(karma.values()) + sum(map(int, listed)) + others


def _total(pattern: re.Pattern[str], log: str) -> int:
    return sum(int("".join(groups)) for groups in pattern.findall(log))
