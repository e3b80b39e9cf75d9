"""Handing the learned policy over: what it is, what it saves, and how far to trust it."""

import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

from routeaudit.arrays import Floats
from routeaudit.config.policy import Ladder, Policy, Step, Verifier, fingerprint
from routeaudit.files import Json
from routeaudit.results.estimate import Estimate
from routeaudit.routing.break_even import verifier_limits
from routeaudit.routing.ladder import PERFECT, Ladders, has_measured_verifier, play
from routeaudit.routing.learned import Learner
from routeaudit.routing.search import Curve, Mix, Route, Rung, simple_routes
from routeaudit.stats.bootstrap import Bootstrap
from routeaudit.words import dollars, percent

EXAMPLE_VERIFIERS = [
    Verifier(false_accept=0.1),
    Verifier(false_accept=0.25, false_reject=0.05),
]
CURVE_OFFSETS = np.linspace(-0.15, 0.1, 26).round(2)


def hand_over(learner: Learner, tasks: list[str], bootstrap: Bootstrap) -> tuple[Policy, Json]:
    """The policy fitted on all tasks. Every figure for it is from the held-out search."""
    others = (
        [] if learner.verifier or has_measured_verifier(learner.pool.matrix) else EXAMPLE_VERIFIERS
    )
    policies = [_describe(learner, bootstrap)]
    policies += [_describe(replace(learner, verifier=rates), bootstrap) for rates in others]
    held_out = [_totals(learner, learner.held_out(offset)) for offset in CURVE_OFFSETS]
    curves = {"held_out": sorted(set(held_out))} | {
        name: [*zip(curve.cost, curve.quality, strict=True)]
        for name, curve in baselines(learner).items()
    }
    seen = " ".join(fingerprint(tasks[row]) for row in np.flatnonzero(learner.training))
    policy = Policy(
        ladders=policies[0]["ladders"], verifier=policies[0]["verifier"], learned_on=seen
    )
    return policy, {"policies": policies, "curves": curves}


def _per_task(learner: Learner, ladders: Ladders) -> tuple[Floats, Floats]:
    matrix = learner.pool.on_shared
    played = play(ladders.rows(learner.pool.shared), learner.accepted_on_shared, matrix.cost)
    return played.cost(matrix), played.passed(matrix)


def _totals(learner: Learner, ladders: Ladders) -> tuple[float, float]:
    cost, passed = _per_task(learner, ladders)
    return float(cost.sum()), float(passed.mean())


def baselines(learner: Learner) -> dict[str, Curve]:
    """In sample, with total cost. The published cascades are those that end on the frontier."""
    matrix, models, frontier = learner.pool.on_shared, learner.models, learner.pool.frontier
    routes = simple_routes(models, frontier)
    # Each route is the start of the price-order ladder, and then one last model.
    whole = Ladders.fixed(len(matrix), [models])
    played = play(whole, learner.accepted_on_shared, matrix.cost)
    tried, kept = played.tried[0], played.kept[0]

    def total(route: Route, chance: Floats, values: Floats) -> float:
        before, last = models[: len(route) - 1], route[-1].model
        earlier = np.einsum("ij,ij", chance[:, : len(before)], values[:, before])
        return float(earlier + tried[:, len(before)] @ values[:, last])

    quality = {route: total(route, kept, matrix.passed) / len(matrix) for route in routes}
    cost = {route: total(route, tried, matrix.cost) for route in routes}
    published = [r for r in routes if r[-1].model == frontier or r == (Rung(models[0]),)]
    return {
        name: Curve.of(family, *np.transpose([(quality[r], cost[r]) for r in family]))
        for name, family in (("simple", routes), ("published", published))
    }


def _describe(learner: Learner, bootstrap: Bootstrap) -> Json:
    pool, matrix = learner.pool, learner.pool.on_shared
    mix, ladders = learner.choose(learner.fit(learner.training)), learner.held_out()
    cost, passed = _per_task(learner, ladders)
    frontier_passed, frontier_cost = (v[:, pool.frontier] for v in (matrix.passed, matrix.cost))
    by_fold = [learner.choose(fit) for fit in learner.by_fold.values()]
    used = {rung.model for found in [mix, *by_fold] for route in found.routes for rung in route}
    steps = [
        Ladder(share=share, steps=[_step(rung, matrix.models) for rung in route])
        for route, share in zip(mix.routes, mix.chances.round(2), strict=True)
    ]
    at_equal_rate = {name: c.cost_of(passed.mean()) for name, c in baselines(learner).items()}
    verifier = learner.verifier or PERFECT
    return {
        "verifier": None if has_measured_verifier(matrix) else verifier.model_dump(),
        "ladders": [ladder.model_dump(exclude_none=True) for ladder in steps],
        "in_words": in_words(steps),
        "pass_rate": bootstrap.rate(passed),
        "difference": bootstrap.difference(passed - frontier_passed),
        "cost": Estimate.scaled(bootstrap.mean(cost), len(cost)),
        "relative_cost": bootstrap.mean(cost, frontier_cost),
        "baseline_costs": {n: c if np.isfinite(c) else None for n, c in at_equal_rate.items()},
        "folds": len(by_fold),
        "folds_agreeing": sum(_main(found) == _main(mix) for found in by_fold),
        "droppable": [matrix.models[model] for model in pool.scored if model not in used],
    } | verifier_limits(ladders, pool, verifier.false_reject, learner.settings.margin)


def _step(rung: Rung, models: list[str]) -> Step:
    return Step(model=models[rung.model], max_cost=rung.cap if np.isfinite(rung.cap) else None)


def _main(mix: Mix) -> list[int]:
    """The models, in order, of the ladder that most tasks take."""
    route: Route = mix.routes[int(mix.chances.argmax())]
    return [rung.model for rung in route]


def in_words(ladders: list[Ladder]) -> str:
    def one(steps: list[Step]) -> str:
        tries = [
            step.model + (f" for up to {dollars(step.max_cost)}" if step.max_cost else "")
            for step in steps
        ]
        return "try " + "; if your check fails, try ".join(tries) + "; then stop."

    if len(ladders) == 1:
        return "T" + one(ladders[0].steps)[1:]
    by_share = sorted(ladders, key=lambda ladder: -ladder.share)
    return " ".join(f"On {percent(step.share, 0)} of tasks, {one(step.steps)}" for step in by_share)


def write_policy(path: Path, policy: Policy | None, comments: list[str]) -> None:
    """Without a policy the file holds only the reason, so nothing can load it by mistake."""
    lines = [
        f"# {line}\n"
        for text in comments
        for line in textwrap.wrap(text, 98, break_on_hyphens=False)
    ]
    body = policy and yaml.safe_dump(policy.model_dump(exclude_none=True), sort_keys=False)
    path.write_text("".join(lines) + (body or ""), encoding="utf-8")
