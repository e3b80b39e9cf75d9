"""Laying the outcome table out as a matrix."""

import numpy as np
import polars as pl

from routeaudit.arrays import Floats
from routeaudit.config.registry import Registry
from routeaudit.results.routing import CostBasis
from routeaudit.routing.costs import list_prices
from routeaudit.routing.matrix import Matrix
from routeaudit.tables.outcomes import CENSORED, QUALITY

MOST_REPLICATES = 20
_EFFORTS = "none off nothink minimal low medium on think high xhigh max".split()
_NUMBERS = "probability input_tokens output_tokens calls seconds".split()
_ARM, _CELL = ["model", "arm"], ["task", "model", "arm"]
_HAS_COST = pl.col("cost").is_not_null()
Arm = tuple[str, str]


def build_matrix(
    cells: pl.DataFrame,
    basis: CostBasis,
    default_arms: dict[str, str],
    registry: Registry,
    signal_names: list[str],
) -> tuple[Matrix, list[str]]:
    """The matrix, and its tasks. A cell needs a result and a cost."""
    names, tasks = sorted(cells["model"].unique()), cells["task"].unique().sort()
    defaults = [(model, default_arms[model]) for model in names]
    listed = list_prices(names, registry)
    typical = _typical_cost(Layout(cells, tasks, defaults).grid(pl.col("cost"))[:, : len(names)])
    by_price = np.lexsort([typical, np.array([*listed.values()]) if listed else typical])
    models, columns = [names[m] for m in by_price], [defaults[m] for m in by_price]
    columns += sorted(set(cells.select(_ARM).unique().iter_rows()) - set(columns))
    layout = Layout(cells, tasks, columns)
    grid, arms = layout.grid, [(models.index(model), arm) for model, arm in layout.arms]
    cost, result = grid(pl.col("cost")), grid(QUALITY)
    matrix = Matrix(
        models=models,
        arms=arms,
        climbs=[
            _climb(m, name, arms[: len(columns)], cost, registry) for m, name in enumerate(models)
        ],
        replicates=layout.replicates,
        retried=layout.retried,
        signal_names=signal_names,
        paid_signals=(),
        prices=[registry.price(model) for model in models],
        cost_basis=basis,
        has_scores=bool(cells["score"].count()),
        result=result,
        passed=np.where(np.isnan(cost), np.nan, result),
        cost=cost,
        doubt=grid(pl.col("other_cost") - pl.col("cost")),
        censored=grid(pl.col("stop_reason").is_in(CENSORED) & (QUALITY == 0) & _HAS_COST) > 0,
        check_cost=np.nan_to_num(grid(pl.col("check_cost")), nan=cells["check_cost"].mean()),  # type: ignore[arg-type]
        verified=grid(pl.col("verified")),
        signals=layout.signals(),
        **{name: grid(pl.when(_HAS_COST).then(name)) for name in _NUMBERS},
    )
    return matrix, tasks.to_list()


class Layout:
    """Where each attempt goes. An arm with reruns gets a further column for each of its runs."""

    def __init__(self, cells: pl.DataFrame, tasks: pl.Series, arms: list[Arm]) -> None:
        index = pl.DataFrame(arms, _ARM, orient="row").with_row_index("column")
        cells = _numbered(cells).join(index, on=_ARM)
        self._cells = cells.join(tasks.to_frame().with_row_index("row"), on="task")
        rows, own, runs = (self._cells[n].cast(int).to_numpy() for n in ("row", "column", "run"))
        self.arms, self.replicates, column = [*arms], {}, own.copy()
        for arm in np.unique(own[runs > 0]).tolist():
            first, count = len(self.arms), int(runs[own == arm].max()) + 1
            self.replicates[arm] = [*range(first, first + count)]
            self.arms += [arms[arm]] * count
            column[own == arm] = first + runs[own == arm]
        self._at, self._tasks = (rows, column), len(tasks)
        quality = self._placed(self._cells.select(QUALITY).to_series())
        self.retried = [arm for arm, at in self.replicates.items() if _were_retries(quality[:, at])]

    def grid(self, values: pl.Expr) -> Floats:
        array = self._placed(self._cells.select(values.cast(pl.Float64)).to_series())
        for arm, columns in self.replicates.items():
            runs = array[:, columns[: 1 if arm in self.retried else None]]
            with np.errstate(invalid="ignore"):
                array[:, arm] = np.nansum(runs, axis=1) / (~np.isnan(runs)).sum(axis=1)
        return array

    def signals(self) -> Floats:
        if "signals" not in self._cells:
            return np.empty((self._tasks, len(self.arms), 0))
        return self._placed(self._cells["signals"])

    def _placed(self, values: pl.Series) -> Floats:
        numbers = values.to_numpy()
        array = np.full((self._tasks, len(self.arms), *numbers.shape[1:]), np.nan)
        array[self._at] = numbers
        return array


def _numbered(cells: pl.DataFrame) -> pl.DataFrame:
    """With each cell's runs numbered from 0, whatever gaps their replicates have."""
    if cells["replicate"].max() == 0:
        return cells.with_columns(run=0)
    cells = cells.filter(_HAS_COST | ~_HAS_COST.any().over(_CELL))
    cells = cells.with_columns(run=pl.col("replicate").rank("ordinal").over(_CELL) - 1)
    # An audit's weights are for one run of each task that it drew.
    sampled = (pl.col("probability") < 1).any().over(_ARM)
    return cells.filter(pl.col("run") < pl.when(sampled).then(1).otherwise(MOST_REPLICATES))


def _were_retries(quality: Floats) -> bool:
    """Whether a run's result tells if another followed. The mean of such runs is biased."""
    ran = ~np.isnan(quality)
    for run in range(1, quality.shape[1]):
        before, followed = quality[ran[:, run - 1], run - 1], ran[ran[:, run - 1], run]
        if before.std() and followed.std():
            evidence = abs(np.corrcoef(before, followed)[0, 1]) * np.sqrt(len(before))
            if evidence > 3 or not before[followed].any():
                return True
    return False


def _typical_cost(cost: Floats) -> Floats:
    """Mean cost on the tasks that all share, so that meeting only hard tasks isn't being dear."""
    known = ~np.isnan(cost)
    broad = known.mean(axis=0) >= 0.1
    shared = np.asarray(known[:, broad].all(axis=1))
    used = known & (shared[:, None] | ~broad) if shared.sum() >= min(10, len(cost)) else known
    total, counts = np.where(used, cost, 0).sum(axis=0), used.sum(axis=0)
    return np.where(counts > 0, total / counts.clip(1), np.inf)


def _climb(
    model: int, name: str, arms: list[tuple[int, str]], cost: Floats, registry: Registry
) -> list[int]:
    own = {arm: column for column, (owner, arm) in enumerate(arms) if owner == model}
    declared = [*registry.models[name].arms] if name in registry.models else []
    ranks = next((known for known in (declared, _EFFORTS) if set(own) <= set(known)), None)
    if ranks:
        ordered = [own[arm] for arm in ranks if arm in own]
    else:
        columns = [*own.values()]
        ordered = [columns[index] for index in _typical_cost(cost[:, columns]).argsort()]
    return ordered[ordered.index(model) + 1 :]
