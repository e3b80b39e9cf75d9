# Money buys ledger records, never a rule's output, so deleting or forcing outputs costs nothing.

from os import getpid
from time import time_ns

from routeaudit.collect.deliberation.holdings import RUN, Holdings
from routeaudit.ledger.store import Ledger
from routeaudit.collect.requirements import require_live
from routeaudit.workflow.archive import packable

RUNS = Holdings(Ledger(study.deliberate.ledger), RUN)
RUNS_STATE = HISTORY.with_suffix(".runs")
EXPERIMENT = {
    "registry": study.known_models,
    "answer_format": study.deliberation.answer_format,
    "seed": study.seed,
}

if wire.live:
    require_live(study.deliberate)

    rule buy_runs:
        input:
            HISTORY,
            ancient(wire.evidence(study.deliberate.problems)),
        output:
            state=RUNS_STATE,
        log:
            wire.log("buy_runs"),
        conda:
            wire.conda("live")
        params:
            **wire.job(
                "collect.deliberation.jobs:buy_runs",
                spends=True,
                owner=getpid(),
                experiment=EXPERIMENT | {"settings": study.deliberate},
                study=study.study,
            ),
            # Every live run tries again whatever the last one left undone.
            started=time_ns(),
        shell:
            RUN_JOB

else:
    RUNS.write_state(RUNS_STATE)


rule write_traces:
    input:
        HISTORY,
        RUNS_STATE,
        ancient(wire.evidence(study.deliberate.problems)),
        ancient([*map(packable, RUNS.files())] if wire.archiving else []),
    output:
        traces=RESULTS / "deliberate/traces.jsonl",
        remarks=RESULTS / "deliberate/remarks.json",
    log:
        wire.log("write_traces"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "collect.deliberation.traces:write_traces",
            reads=study.deliberate.problems,
            experiment=EXPERIMENT | {"settings": study.deliberate.for_reading()},
            study=study.study,
        ),
    shell:
        RUN_JOB


MADE["traces"].append(rules.write_traces.output.traces)
MADE["trace_remarks"].append(rules.write_traces.output.remarks)
