import polars as pl
import pytest

from escalation.made_up import by_name, runs_in, steps_table, study

TABLE, COST = steps_table(40), pl.col("cost")


@pytest.mark.parametrize("totals", [COST.cum_sum(), COST.sum()], ids=["running", "whole"])
def test_totals_given_as_step_costs_give_no_figure_in_dollars(totals):
    strong = TABLE.select("task").unique().with_columns(model=pl.lit("big"), passed=True, cost=1.0)

    metrics = study(TABLE.with_columns(cost=totals.over("task")), strong)

    assert f"${TABLE['cost'].sum():.2f}" in metrics.warnings[-1]
    assert all(row.spend_saved.value is None for row in metrics.detectors)
    assert by_name(metrics)["spend"].runs == 0
    assert (metrics.imported.spend, metrics.policy[0].status) == (None, "UNTESTED")


def test_a_run_total_tells_running_totals_from_rising_costs():
    rising = TABLE.with_columns(COST.cum_sum().over("task"))

    for total in (COST.sum(), COST.max()):
        runs = runs_in(rising.with_columns(run_cost=total.over("task")))
        expected = rising.group_by("task").agg(total).sort("task")["cost"].to_numpy()
        assert runs.costs == pytest.approx(expected)
        assert runs.total(runs.step_costs) == pytest.approx(expected)


@pytest.mark.parametrize("cost", [COST, pl.lit(0.01), 0.01 + 0.001 * pl.col("step")])
def test_plausible_step_costs_are_kept(cost):
    table = TABLE.with_columns(cost=cost)

    assert runs_in(table).step_costs == pytest.approx(table["cost"].to_numpy())


@pytest.mark.parametrize(
    ("costs", "total", "expected"),
    [
        ([1, None, 3], None, [1, 2, 3]),
        ([1, None, 3], 9, [1, 5, 3]),
        ([None, None, 3], None, [float("nan")] * 3),
    ],
)
def test_a_step_with_no_cost_is_never_free(costs, total, expected):
    table = pl.DataFrame({"step": [1, 2, 3], "cost": costs, "task": "t", "run": "r"})

    runs = runs_in(table.with_columns(passed=False, run_cost=total))

    assert runs.step_costs == pytest.approx(expected, nan_ok=True)
    assert runs.costs == pytest.approx([sum(expected)], nan_ok=True)
