"""The named strategies. Each is a way to get a policy, but for the oracle."""

from routeaudit.policy import Policy
from routeaudit.results.routing import BY_SEGMENT, FRONTIER, LEARNED, ORACLE, RANDOM, SINGLE
from routeaudit.routing.evidence import Evidence, Learner
from routeaudit.routing.features import Unavailable
from routeaudit.routing.fixed import FIXED
from routeaudit.routing.learners import knn
from routeaudit.routing.learners.adaptive import fit_adaptive
from routeaudit.routing.learners.agreement import fit_agreement
from routeaudit.routing.learners.ladder import learn_ladder
from routeaudit.routing.learners.segments import fit_segments
from routeaudit.routing.learners.text import fit_text_routers
from routeaudit.routing.learners.tuning import Tuned

TUNED = {
    BY_SEGMENT: Tuned(fit_segments, stepped=True),
    "text_router": Tuned(fit_text_routers),
    "agreement_cascade": Tuned(fit_agreement),
    "adaptive": Tuned(fit_adaptive),
}
LEARNERS: dict[str, Learner] = {
    LEARNED: learn_ladder,
    **TUNED,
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
    if not matrix.has_costs and name not in (FRONTIER, RANDOM, *TUNED):
        raise Unavailable("needs costs, or prices in a registry")
    if name in FIXED:
        return FIXED[name](evidence.pool.lineup, evidence.settings)
    return evidence.saved[name] if name in evidence.saved else LEARNERS[name](evidence.whole)
