"""A saved policy on new outcomes, beside the figures that it was saved with."""

from dataclasses import replace

from routeaudit.results.backtested import Backtested
from routeaudit.results.decision import Decision, GatedPolicy
from routeaudit.results.estimate import Estimate
from routeaudit.results.recommendation import Recommendation
from routeaudit.results.routing import FRONTIER, SAVED, StrategyRow, UnscoredRow
from routeaudit.results.verdict import WORST_FIRST
from routeaudit.routing.backtest import Backtests
from routeaudit.routing.evidence import Evidence
from routeaudit.routing.recommendation import recommend
from routeaudit.routing.strategy_table import StrategyTable
from routeaudit.stats.paired import MIN_TASKS
from routeaudit.words import count


def figures_of(
    name: str, rows: list[StrategyRow | UnscoredRow], evidence: Evidence
) -> Backtested | None:
    scored = {row.strategy: row for row in rows if isinstance(row, StrategyRow)}
    if not {name, FRONTIER} <= scored.keys():
        return None
    own, frontier, tasks = scored[name], scored[FRONTIER], int(evidence.pool.shared.sum())

    def per_task(cost: Estimate) -> list[float] | None:
        return (
            Backtested.figure(cost.scaled(1 / tasks)) if evidence.pool.matrix.in_dollars else None
        )

    return Backtested(
        tasks=tasks,
        pass_rate=Backtested.figure(own.pass_rate),
        cost_per_task=per_task(own.cost),
        attempts=Backtested.figure(own.attempts),
        frontier_pass_rate=Backtested.figure(frontier.pass_rate),
        frontier_cost_per_task=per_task(frontier.cost),
    )


def confirmed(
    said: Recommendation, rows: list[StrategyRow | UnscoredRow], evidence: Evidence, again: bool
) -> tuple[Recommendation, Decision]:
    """With `again`, a policy that has seen some of the tasks is tested on the others."""
    gated = []
    for name, policy in evidence.saved.items():
        found = said.assessments[name]
        one = GatedPolicy(
            strategy=name,
            status=found.status,
            sentence=found.sentence,
            saved=policy.backtest,
            now=figures_of(name, rows, evidence),
        )
        if again and any(policy.has_seen(evidence.features.ids)):
            one = _on_new_tasks(one, evidence)
        if one.saved:
            one = replace(one, sentence=f"{one.sentence} It was saved with {one.saved}.")
        gated.append(one)
    words = {said.assessments[one.strategy].sentence: one for one in gated}
    statements = [
        replace(line, status=one.status, sentence=one.sentence)
        if (one := words.get(line.sentence)) and line.sentence != said.headline  # type: ignore[assignment]
        else line
        for line in said.statements
    ]
    assessments = said.assessments | {
        g.strategy: replace(said.assessments[g.strategy], status=g.status, sentence=g.sentence)
        for g in gated
    }
    worst = min(gated, key=lambda one: WORST_FIRST.index(one.status), default=said.verdict)
    decision = Decision(
        status=worst.status,
        strategy=worst.strategy,
        sentence=worst.sentence,
        simulated=evidence.summary.simulated,
        policies=gated,
    )
    return replace(said, statements=statements, assessments=assessments), decision


def _on_new_tasks(gated: GatedPolicy, evidence: Evidence) -> GatedPolicy:
    name, ids, pool = gated.strategy, evidence.features.ids, evidence.pool
    seen = evidence.saved[name].has_seen(ids)
    new = [task for task, old, whole in zip(ids, seen, pool.shared, strict=True) if whole > old]
    if len(new) < MIN_TASKS:
        sentence = (
            f"The saved policy '{name.removeprefix(SAVED)}' is untested: it was learned on "
            f"{sum(seen):,} of these {count(len(ids), 'task')}, which leaves too few. Add new ones."
        )
        return replace(gated, status="UNTESTED", sentence=sentence)
    only = {
        "policies": [path for path in evidence.settings.policies if SAVED + path.stem == name],
        "strategies": [FRONTIER],
        "control_model": pool.lineup.frontier.model,
    }
    unseen = [task for task, old in zip(ids, seen, strict=True) if not old]
    rest = evidence.on_tasks(unseen, evidence.settings.model_copy(update=only))
    backtests = Backtests.of(rest)
    found = recommend(backtests).recommendation.assessments[name]
    left_out = f" That leaves out the {count(sum(seen), 'task')} that it was learned on."
    now = figures_of(name, StrategyTable(backtests, rest.bootstrap).rows(), rest)
    return replace(gated, status=found.status, sentence=found.sentence + left_out, now=now)
