"""What a trial's rewards and exceptions say about its model."""

from typing import NamedTuple

from routeaudit.config.source import Source
from routeaudit.errors import InputError, suggest
from routeaudit.readers.harbor_trials import Trial
from routeaudit.words import listing

# The endings that are the agent's own doing, each with the limit that it met. Harbor's are those
# that its own policy calls a valid measurement. Terminal-Bench's are in lower case.
_OWN_ENDINGS = {
    "AgentTimeoutError": "time_limit",
    "ContextWindowExceededError": "context_limit",
    "ContextLengthExceededError": "context_limit",
    "OutputTokenExceededError": "limit",
    "OutputLengthExceededError": "limit",
    "AgentSafetyRefusalError": None,
    "ContentPolicyViolationError": None,
    "agent_timeout": "time_limit",
    "context_length_exceeded": "context_limit",
    "output_length_exceeded": "limit",
    "fatal_llm_parse_error": None,
}


class Grade(NamedTuple):
    passed: bool | None = None
    score: float | None = None
    stop_reason: str | None = None


def error_of(trial: Trial) -> str | None:
    """What broke, if it wasn't the agent. Any reward then says nothing about the model."""
    return next((name for name in trial.exceptions if name not in _OWN_ENDINGS), None)


def scorer_of(trials: list[Trial], source: Source) -> str:
    """Which reward is the grade: the named one, else `reward`, else the only one."""
    names = sorted({name for trial in trials for name in trial.rewards})
    if source.scorer and source.scorer not in names:
        problem = f"no trial has a reward '{source.scorer}'"
        raise InputError(source.location, problem, suggest(source.scorer, names))
    if source.scorer or "reward" in names or not names:
        return source.scorer or "reward"
    if len(names) > 1:
        remedy = f"Name one in the study file: {{path: {source.location}, scorer: {names[0]}}}."
        raise InputError(source.location, f"{listing(names)} may each be the grade", remedy)
    return names[0]


def grade_of(trial: Trial, scorer: str, source: Source, takes_scores: bool) -> Grade:
    if error_of(trial):
        return Grade(stop_reason="error")
    reward, is_cut_short = trial.rewards.get(scorer), bool(trial.exceptions)
    limit = _OWN_ENDINGS[trial.exceptions[0]] if is_cut_short else None
    if reward is None:
        return Grade(False, None, limit) if is_cut_short and trial.is_verified else Grade()
    if source.pass_at is not None or reward in (0, 1):
        passed = reward >= (1 if source.pass_at is None else source.pass_at)
        return Grade(passed, None, None if passed else limit)
    if takes_scores and 0 < reward < 1:
        return Grade(None, reward, limit)
    remedy = f"Set the lowest pass in the study file: {{path: {source.location}, pass_at: 1}}."
    raise InputError(trial.path, f"{scorer} is {reward:g}, which is neither 0 nor 1", remedy)
