"""The job that writes the ledger's runs as traces. It makes no request."""

from collections import Counter
from pathlib import Path

import msgspec

from routeaudit.collect.deliberation import protocol
from routeaudit.collect.deliberation.experiment import Experiment, Trial
from routeaudit.collect.deliberation.holdings import RUN, Holdings
from routeaudit.config.deliberate import Arm
from routeaudit.files import Json, write_json
from routeaudit.tables.traces import Trace
from routeaudit.words import count


def write_traces(experiment: Experiment, study: str, traces: Path, remarks: Path) -> None:
    tally: Counter[str] = Counter()
    with traces.open("wb") as file:
        for trial in (trial for stage in experiment.stages for trial in stage):
            tally["wanted"] += len(trial.arms)
            for wanted in experiment.runs(trial):
                if record := experiment.ledger.get(RUN, wanted.identity):
                    body = record.body
                    tally.update(held=1, full=body["context_full"], cut=body["cut_replies"])
                    trace = _trace(experiment, trial, wanted.arm, body["trace"])
                    file.write(msgspec.json.encode(trace) + b"\n")
    said = Holdings(experiment.ledger, RUN).shortfall(tally["held"], tally["wanted"], "run", study)
    if tally["full"]:
        said.append(
            f"{count(tally['full'], 'run')} ended early, on a full context. To go on from there, "
            "serve a larger one and set the model's `context`."
        )
    if tally["cut"]:
        said.append(f"The model's max_tokens cut {count(tally['cut'], 'reply', 'replies')} short.")
    write_json(remarks, said)


def _trace(experiment: Experiment, trial: Trial, arm: Arm, measured: Json) -> Trace:
    problem = trial.problem
    fields = {
        name: getattr(problem, name)
        for name in ("text", "reference", "benchmark", "cluster", "tier")
    }
    fields |= {"format": 1, "problem": problem.id, "actor": trial.actor, "arm": arm}
    fields["simulated"] = any(offer.provider.scripted for offer in trial.pool)
    if arm not in ("single", "vote"):
        fields["protocol"] = _card(experiment, trial, arm)
    return msgspec.convert(measured | fields, Trace)


def _card(experiment: Experiment, trial: Trial, arm: Arm) -> Json:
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
