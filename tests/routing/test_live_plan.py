"""What the verdict advises next: the size of a live test, and how to fill its gaps."""

import polars as pl
import pytest

from routeaudit import audit


def outcomes(small, big, tasks=2000):
    """Each model passes the easiest tasks, up to its share."""
    rows = [
        {"task": f"t{n}", "model": model, "passed": n < rate * tasks, "cost": cost + n % 5 / 10}
        for n in range(tasks)
        for model, rate, cost in [("small", small, 1), ("big", big, 10)]
    ]
    return pl.DataFrame(rows)


# At each size, about 80% of simulated logs pass the deployment audit.
@pytest.mark.parametrize(("small", "big", "tasks"), [(0.785, 0.8, 17_000), (0.948, 0.95, 17_000)])
def test_the_plan_allows_for_the_bound_that_is_hardest_to_show(small, big, tasks):
    plan = audit(outcomes(small, big), strategies=["always_cheap"]).metrics.live_plan
    assert plan.tasks == tasks


def test_gaps_that_are_ungraded_replies_point_to_the_grader():
    blank = (pl.col("model") == "small") & pl.col("task").str.ends_with("0")
    table = outcomes(0.78, 0.8, 100).with_columns(
        pl.when(~blank).then("passed"), answer=pl.col("task")
    )
    for given, advice in [
        (table, "first: the grader left 10 replies"),
        (table.drop("answer"), "first."),
    ]:
        assert advice in audit(given, strategies=["always_cheap"]).metrics.verdict.sentence
