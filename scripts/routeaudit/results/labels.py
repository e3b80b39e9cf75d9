"""What people read in place of the identifiers in results. Tables and figures share these."""

from typing import NamedTuple

from routeaudit.results.routing import SAVED, SINGLE


class Described(NamedTuple):
    label: str
    does: str


_CHECKED = "until your check accepts an attempt"
STRATEGIES = {
    "oracle": Described("Oracle", "Knows the results beforehand. A limit, which nobody can run."),
    "always_cheap": Described("Cheapest model", "Always uses the cheapest model."),
    "always_frontier": Described("Best model", "Always uses the model to beat."),
    "random": Described("Random model", "Picks any model, with equal chance."),
    "price_cascade": Described("Cascade by price", f"Tries cheap models first, {_CHECKED}."),
    "session_cascade": Described(
        "Cascade with retries", f"Retries each cheap model before the next, {_CHECKED}."
    ),
    "learned_ladder": Described(
        "Learned ladder", f"Tries models in the order that did best, {_CHECKED}."
    ),
    "by_segment": Described("By segment", "Uses one model for each kind of task."),
    "text_router": Described("Text router", "Reads the task, and picks one model."),
    "agreement_cascade": Described(
        "Agreement cascade", "Asks cheap models until two agree, or else a strong one."
    ),
    "adaptive": Described(
        "Adaptive", "After each answer, stops or asks the model that is most worth asking."
    ),
    "knn_semantic": Described(
        "Similar tasks", "Picks the cheapest model that did well on tasks with similar text."
    ),
    "knn_semantic_cascade": Described(
        "Similar tasks, then cascade",
        f"Starts with a model that did well on similar tasks, and goes up {_CHECKED}.",
    ),
    "knn_semantic_cascade_withintask": Described(
        "Similar tasks' ladder", f"Tries the models that did well on similar tasks, {_CHECKED}."
    ),
    "knn_semantic_tier": Described(
        "Similar tasks' tier", "Picks the model that similar tasks typically needed."
    ),
    "knn_difficulty": Described(
        "By difficulty", "Picks the cheapest model that did well on equally hard tasks."
    ),
    "knn_difficulty_cascade": Described(
        "By difficulty, then cascade",
        f"Starts with a model that did well on equally hard tasks, and goes up {_CHECKED}.",
    ),
    "difficulty_band_cascade": Described(
        "Difficulty band, then cascade",
        f"Starts with a model that suits the task's band of difficulty, and goes up {_CHECKED}.",
    ),
}
_STATUSES = {"OK_OFFLINE_ONLY": "OK OFFLINE", "AUTHENTICITY_FAILED": "EVIDENCE IN DOUBT"}


def describe_strategy(name: str) -> Described:
    if name.startswith(SINGLE):
        return Described(name.removeprefix(SINGLE), "Always uses this model.")
    if name.startswith(SAVED):
        return Described(f"Saved policy '{name.removeprefix(SAVED)}'", "Runs your saved policy.")
    # A policy's file may name a strategy that this version lacks.
    return STRATEGIES.get(name) or Described(name, "")


def strategy_label(name: str) -> str:
    return describe_strategy(name).label


def status_label(status: str) -> str:
    return _STATUSES.get(status, status.replace("_", " "))


# Each label can be the subject of a sentence.
_DETECTORS = {
    "steps": Described("Counting steps", "How long the run has gone on."),
    "spend": Described("Counting dollars", "What the run has cost so far."),
    "repeated_failure": Described(
        "Counting repeated errors", "How often the latest error came in recent steps."
    ),
    "repeated_stamp": Described(
        "Counting repeated test failures", "How often the same hidden tests failed lately."
    ),
    "repeated_stamp_after_edit": Described(
        "Counting test failures after edits",
        "How often the same hidden tests failed lately, with the source changed.",
    ),
    "learned": Described(
        "The learned detector", "A weighted sum of tallies, such as tokens, edits and doubts."
    ),
}


def describe_detector(name: str) -> Described:
    return _DETECTORS.get(name) or Described(f"Your score '{name}'", "A column of your own.")


def detector_label(name: str) -> str:
    return describe_detector(name).label


def detector_words(name: str) -> str:
    """The label, inside a sentence."""
    label = detector_label(name)
    return label[0].lower() + label[1:]


def live_policy_label(name: str) -> str:
    """For the policies that a deployment's log is replayed under."""
    kind, _, model = name.partition(":")
    labels = {"single": f"{model} alone", "start": f"Start on {model}, then route"}
    return labels.get(kind, "The router, as it ran")
