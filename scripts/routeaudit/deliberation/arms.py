"""The arms of an experiment, side by side on the problems that all of them ran."""

import numpy as np
import polars as pl

from routeaudit.deliberation.evidence import MIN_CLUSTERS
from routeaudit.deliberation.measures import bootstrap_of
from routeaudit.results.deliberation import (
    ArmResult,
    Experiment,
    Setting,
)
from routeaudit.results.estimate import Estimate


def with_outcomes(traces: pl.DataFrame) -> pl.DataFrame:
    """A run that ends with no readable answer fails. An undecided grade is no outcome."""
    no_answer = pl.col("has_final") & pl.col("final").is_null() & pl.col("reference").is_not_null()
    grade = pl.col("final_correct").fill_null(pl.when(no_answer).then(0.0))
    return traces.with_columns(passed=grade.fill_nan(None), ended=grade.is_not_null())


def compare_arms(
    setting: Setting, traces: pl.DataFrame, baseline: str, resamples: int, seed: int
) -> Experiment:
    ended = traces.filter("ended")
    finished_by_all = pl.len().over("problem") == ended["arm"].n_unique()
    shared = ended.filter(finished_by_all).sort("arm", "problem")
    by_arm = {rows["arm"][0]: rows for rows in shared.partition_by("arm")}
    baseline = baseline if baseline in by_arm else min(by_arm, default=baseline)
    problems = shared["problem"].n_unique()
    return Experiment(
        **vars(setting),
        problems=problems,
        small=shared["unit"].n_unique() < MIN_CLUSTERS,
        left_out=traces["problem"].n_unique() - problems,
        ungraded_arms=sorted(set(traces["arm"]) - set(ended["arm"])),
        baseline=baseline,
        rows=_results(by_arm, baseline, resamples, seed) if by_arm else [],
    )


def _spanning(estimates: list[Estimate]) -> Estimate:
    """The first, with an interval that holds the others' too."""
    ends = [end for estimate in estimates for end in estimate.ends]
    return Estimate.of(estimates[0].point, min(ends), max(ends), estimates[0].n)


def _results(
    by_arm: dict[str, pl.DataFrame], baseline: str, resamples: int, seed: int
) -> list[ArmResult]:
    """An undecided answer doesn't pass, but the intervals hold whichever way it falls."""
    base = by_arm[baseline]
    problems, bootstrap = len(base), bootstrap_of(base, resamples, seed)

    def usage(rows: pl.DataFrame, name: str) -> Estimate:
        if rows[name].has_nulls():
            return Estimate.undefined(f"not every trace records its {name}", problems)
        return bootstrap.mean(rows[name].to_numpy())

    def result(arm: str, rows: pl.DataFrame) -> ArmResult:
        passed, control = (np.asarray(table["passed"].fill_null(0)) for table in (rows, base))
        own, its = (table["passed"].is_null().to_numpy() for table in (rows, base))
        # One undecided answer that both arms gave is right for both, or for neither.
        apart = ~(own & its & rows["final"].eq_missing(base["final"]).to_numpy())
        gap = passed - control
        gaps = bootstrap.differences([gap, gap + (own & apart), gap - (its & apart)])
        tokens = Estimate.undefined("the tokens of both arms are needed", problems)
        if not (rows["tokens"].has_nulls() or base["tokens"].has_nulls()):
            tokens = bootstrap.mean(rows["tokens"].to_numpy(), base["tokens"].to_numpy())
        return ArmResult(
            arm=arm,
            pass_rate=_spanning(bootstrap.rates([passed, passed + own])),
            difference=None if arm == baseline else _spanning(gaps),
            undecided=rows["passed"].null_count(),
            relative_tokens=tokens,
            tokens=usage(rows, "tokens"),
            calls=usage(rows, "calls"),
            seconds=usage(rows, "seconds"),
            cost=usage(rows, "cost"),
        )

    return [result(arm, by_arm[arm]) for arm in sorted(by_arm, key=lambda arm: arm != baseline)]
