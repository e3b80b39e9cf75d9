"""The ledger's deliberations as traces."""

import msgspec

from routeaudit.collect.deliberation import protocol
from routeaudit.collect.deliberation.experiment import DeliberationExperiment, Trial
from routeaudit.collect.shortfall import shortfall
from routeaudit.config.deliberate import Arm
from routeaudit.files import Json
from routeaudit.ledger.kinds import DELIBERATION
from routeaudit.tables.traces import Trace
from routeaudit.words import count


def traces_of(experiment: DeliberationExperiment, study: str) -> tuple[list[Trace], list[str]]:
    """The traces that the ledger has, and remarks on them."""
    traces, ledger = [], experiment.ledger
    wanted = full = cut = 0
    for trial in (trial for stage in experiment.stages for trial in stage):
        wanted += len(trial.arms)
        for run in experiment.runs(trial):
            if record := ledger.get(DELIBERATION, run.identity):
                full += record.body["context_full"]
                cut += record.body["cut_replies"]
                traces.append(_trace(experiment, trial, run.arm, record.body["trace"]))
    said = shortfall(ledger, study, DELIBERATION, len(traces), wanted, "run")
    if full:
        said.append(
            f"{count(full, 'run')} ended early, on a full context. To go on from there, "
            "serve a larger one and set the model's `context`."
        )
    if cut:
        said.append(f"The model's max_tokens cut {count(cut, 'reply', 'replies')} short.")
    return traces, said


def _trace(experiment: DeliberationExperiment, trial: Trial, arm: Arm, measured: Json) -> Trace:
    problem = trial.problem
    fields = {
        name: getattr(problem, name)
        for name in ("text", "reference", "benchmark", "cluster", "tier", "source")
    }
    fields |= {"format": 1, "problem": problem.id, "actor": trial.actor, "arm": arm}
    fields["simulated"] = any(offer.provider.scripted for offer in trial.pool)
    if arm not in ("single", "vote"):
        fields["protocol"] = _card(experiment, trial, arm)
    return msgspec.convert(measured | fields, Trace)


def _card(experiment: DeliberationExperiment, trial: Trial, arm: Arm) -> Json:
    temperatures = [str(offer.request.get("temperature", "default")) for offer in trial.pool]
    return {
        "agents": ", ".join(offer.name for offer in trial.pool),
        "routing_rule": f"highest {'calibrated' if arm == 'calibrated' else 'stated'} confidence",
        "tie_rule": "first seen",
        "visibility": "all agents see the public transcript",
        "peer_polls_visible": False,
        "commitment_lock": arm == "lock",
        "max_rounds": experiment.rules.rounds,
        "max_turns": experiment.rules.turns,
        "approval_tries": experiment.rules.approval_tries,
        "temperature": ", ".join(dict.fromkeys(temperatures)),
        "confidence_field": "a score from 1 to 100, in a private poll",
        "prompts": f"routeaudit's own, protocol version {protocol.VERSION}",
    }
