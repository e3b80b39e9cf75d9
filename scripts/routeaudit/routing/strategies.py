"""The named strategies. Each is a way to get a policy, but for the oracle."""

from routeaudit.policy import Policy
from routeaudit.results.routing import FRONTIER, LEARNED, ORACLE, RANDOM, SINGLE
from routeaudit.routing import knn
from routeaudit.routing.evidence import Evidence, Learner
from routeaudit.routing.features import Unavailable
from routeaudit.routing.fixed import FIXED
from routeaudit.routing.ladder_learner import learn_ladder

LEARNERS: dict[str, Learner] = {
    LEARNED: learn_ladder,
    "knn_semantic": knn.one_attempt(knn.by_text),
    "knn_semantic_cascade": knn.then_session(knn.by_text),
    "knn_semantic_cascade_withintask": knn.within_task,
    "knn_semantic_tier": knn.one_attempt(knn.by_cheapest_solver, threshold=0.5),
    "knn_difficulty": knn.one_attempt(knn.by_difficulty),
    "knn_difficulty_cascade": knn.then_session(knn.by_difficulty),
    "difficulty_band_cascade": knn.then_session(knn.by_band),
}
STRATEGIES = [ORACLE, *FIXED, *LEARNERS]


def fit(name: str, evidence: Evidence) -> Policy:
    """A strategy's policy, on all the evidence. Raises `Unavailable` where that won't do."""
    matrix = evidence.pool.matrix
    if name.startswith(SINGLE):
        return Policy.ladder([matrix.step(matrix.models.index(name.removeprefix(SINGLE)))])
    if not matrix.has_costs and name not in (FRONTIER, RANDOM):
        raise Unavailable("needs costs, or prices in a registry")
    if name in FIXED:
        return FIXED[name](evidence.pool.lineup, evidence.settings)
    return evidence.saved[name] if name in evidence.saved else LEARNERS[name](evidence.whole)
