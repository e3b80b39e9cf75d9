"""Telling source files from tests, by their paths."""

import re

_TEST_FOLDER = re.compile(r"(^|/)(tests?|testing|__tests__)/")
_TEST_MODULE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
_TEST_SUPPORT = re.compile(r"(^|/)conftest\.py$|\.(test|spec)\.[jt]sx?$")
# With no renames, a header names one path twice. An odd path is quoted.
_CHANGED = re.compile(r'^diff --git "?a/(.*?)"? "?b/\1"?\n(?!new file mode)', re.MULTILINE)


def is_test_module(path: str) -> bool:
    return bool(_TEST_MODULE.search(path))


def belongs_to_tests(path: str) -> bool:
    return any(pattern.search(path) for pattern in (_TEST_FOLDER, _TEST_MODULE, _TEST_SUPPORT))


def changes_source(diff: str) -> bool:
    """Whether a file of the base, other than a test, is changed. A new file may be mere scratch."""
    return not all(map(belongs_to_tests, _CHANGED.findall(diff)))
