"""What each step shows, read from its own texts, and what a run has shown up to each step.

A signal looks at one row. A feature looks back along a run, and never ahead.
"""

import polars as pl

from routeaudit.tables.steps import FAILURE, TEXTS

_ERROR = r"(?m)^(?:E +)?(?:[\w.]*(?:Error|Exception)(?::.*)?$|(?:FAILED|FAIL:|ERROR:?) .*)"
# Addresses, times and line numbers differ between two sightings of one failure.
_VOLATILE = r"0x[0-9a-f]+|\d+"
_RUNS_CODE = r"\b(?:pytest|python[\d.]*|runtests|tox|unittest|(?:npm|go|cargo|make|mvn) test)\b"
_WRITES = (
    r"\bsed -i|\bapply_patch\b|\bgit apply\b|\.write(?:lines|_text)?\(|\b(?:cat|tee)\b.*> *\S|"
    # A call of an editing tool, as it is read from ATIF.
    r'(?m)^(?:Edit|MultiEdit|Write|write_file)\(\{|^\w+\(\{.*"(?:file_text|new_str)": '
)
_FILE = r"[\w./-]+\.(?:py|pyx|js|jsx|ts|tsx|go|rs|java|c|h|cc|cpp|rb|php)\b"
_UNDOES = r"\bgit (?:checkout|restore|reset|stash)\b"
_DOUBTS = (
    r"(?i)\b(?:wait|however|actually|hmm+|maybe|perhaps|might|seems?|still|strange|"
    r"unexpected(?:ly)?|not sure|unclear|instead|revert|another approach|different approach)\b"
)


def signals(steps: pl.LazyFrame) -> pl.LazyFrame:
    """The steps with numbers in place of their texts, which are the bulk of the table."""
    message, command, output = (
        pl.col(name).fill_null("").str.replace_all("\r\n", "\n", literal=True).str.strip_chars()
        for name in TEXTS
    )
    error = output.str.extract_all(_ERROR).list.join("\n").str.replace_all(_VOLATILE, "")
    failure = pl.when(error != "").then(error).when(pl.col("exit_code") != 0).then(command + output)
    writes = command.str.contains(_WRITES)
    tests = pl.col("failing_tests").fill_null("").str.split("\n").list.sort().list.join("\n")
    return steps.with_columns(
        has_text=(command != "") | (output != "") | pl.col("exit_code").is_not_null(),
        # Without a count from the provider, four characters make about one token.
        tokens=pl.col("output_tokens").fill_null((message + command).str.len_chars() // 4),
        words=message.str.len_chars(),
        doubts=message.str.count_matches(_DOUBTS),
        action=_identity(pl.when(command != "").then(command)),
        failure=_identity(failure),
        failed_check=command.str.contains(_RUNS_CODE) & failure.is_not_null(),
        edited=_identity(pl.when(writes).then(command.str.extract(_FILE, 0))),
        written=writes * command.str.len_chars(),
        undoes=command.str.contains(_UNDOES),
        stamped_failure=_identity(pl.when(pl.col("stamp") == FAILURE).then(tests)),
    ).drop(*TEXTS, "failing_tests")


def _identity(text: pl.Expr) -> pl.Expr:
    return pl.when(text.is_not_null()).then(text.hash())


def so_far(signal: pl.Expr) -> pl.Expr:
    return signal.fill_null(0).cast(pl.Float64).cum_sum().over("index")


def recurrences(identity: pl.Expr, window: int) -> pl.Expr:
    """How often this step's `identity` came in the last `window` steps, this one included."""
    same_run = [pl.col("index").shift(lag) == pl.col("index") for lag in range(window)]
    matches = [(identity.shift(lag) == identity) & same for lag, same in enumerate(same_run)]
    return pl.sum_horizontal(matches).cast(pl.Float64)


def _again(name: str) -> pl.Expr:
    return pl.col(name).is_not_null() & ~pl.struct("index", name).is_first_distinct()


# What the learned detector sees. Each is a tally that a deployment can keep, and never falls.
FEATURES = {
    "steps": pl.col("step"),
    "dollars": so_far(pl.col("cost")),
    "output tokens": so_far(pl.col("tokens")),
    "longest reply": pl.col("tokens").cum_max().over("index"),
    "length of its messages": so_far(pl.col("words")),
    "words of doubt": so_far(pl.col("doubts")),
    "repeated commands": so_far(_again("action")),
    "repeated failures": so_far(_again("failure")),
    "failed checks of its own": so_far(pl.col("failed_check")),
    "edits": so_far(pl.col("edited").is_not_null()),
    "code written": so_far(pl.col("written")),
    "re-edits of a file": so_far(_again("edited")),
    "changes undone": so_far(pl.col("undoes")),
}
