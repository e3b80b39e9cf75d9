"""The job that scores the strategies, and saves the verdict and the policies."""

from pathlib import Path
from typing import Any

from routeaudit.files import write_json
from routeaudit.policy import load_policy
from routeaudit.results.decision import Decision
from routeaudit.results.recommendation import PendingRouting, SequentialDecision, Verdict
from routeaudit.results.routing import FRONTIER
from routeaudit.results.storage import Pending, read_as
from routeaudit.routing.recommendation import sequential_verdict
from routeaudit.routing.spreadsheet import strategies_table
from routeaudit.routing.study import study_routing
from routeaudit.tables.export import write_csv
from routeaudit.workflow.jobs.routing_tables import RoutingTables
from routeaudit.workflow.routing_files import save_routing


def score(
    table: Path,
    metrics: Path,
    policy: Path,
    policies: Path,
    decision: Path | None = None,
    tested: Path | None = None,
    **inputs: Any,
) -> None:
    """`decision` is that of `until_decided`, and `tested` the policy that it is about."""
    tables = RoutingTables(**inputs)
    decided = read_as(decision, SequentialDecision) if decision else None
    if decided:
        # The other strategies lack their middle rungs, and would be other ladders under one name.
        only = {"control_model": decided.frontier, "strategies": [FRONTIER]}
        tables.settings = tables.settings.model_copy(update=only)
    evidence = tables.evidence("No verdict")
    if isinstance(evidence, Pending):
        write_json(metrics, _pending(evidence, decided))
        write_csv(table, strategies_table(None), evidence.simulated)
        # With only a comment in it, nothing can load the file by mistake.
        policy.write_text("# There is no policy yet.\n", encoding="utf-8")
        policies.mkdir(exist_ok=True)
    else:
        sequential = (decided, load_policy(tested)) if decided and tested else None
        save_routing(study_routing(evidence, tables.instrument(), sequential), metrics.parent)


def _pending(pending: Pending, decided: SequentialDecision | None) -> PendingRouting:
    verdict = Verdict(status="UNTESTED", strategy=None, sentence=pending.headline, why="untestable")
    verdict = sequential_verdict(decided) if decided else verdict
    about = {name: getattr(verdict, name) for name in ("status", "strategy", "sentence")}
    return PendingRouting(
        decision=Decision(**about, simulated=pending.simulated),
        headline=verdict.sentence,
        simulated=pending.simulated,
        verdict=verdict,
        if_verified=verdict,
    )
