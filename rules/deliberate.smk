# Money buys ledger records, never a rule's output, so deleting or forcing outputs costs nothing.

from routeaudit.collect.requirements import require_live
from routeaudit.ledger.kinds import DELIBERATION as RUN_RECORDS
from routeaudit.ledger.store import Ledger

RUNS_STATE = wire.ledger_state(
    "deliberate", lambda: Ledger(study.deliberate.ledger).paths(RUN_RECORDS)
)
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
            state=RUNS_STATE.folder / "{state}",
        log:
            wire.log("buy_runs/{state}"),
        conda:
            wire.conda("live")
        params:
            **wire.job(
                "workflow.jobs.buy_runs:buy_runs",
                reads=study.deliberate.problems,
                spends=True,
                permit=wire.permit,
                experiment=EXPERIMENT | {"settings": study.deliberate},
                study=study.study,
            ),
        shell:
            RUN_JOB


rule write_traces:
    input:
        HISTORY,
        RUNS_STATE,
        ancient(wire.evidence(study.deliberate.problems)),
    output:
        traces=RESULTS / "deliberate/traces.jsonl",
        remarks=RESULTS / "deliberate/remarks.json",
    log:
        wire.log("write_traces"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.write_traces:write_traces",
            reads=study.deliberate.problems,
            experiment=EXPERIMENT | {"settings": study.deliberate.for_reading()},
            study=study.study,
        ),
    shell:
        RUN_JOB


MADE["traces"].append(rules.write_traces.output.traces)
MADE["trace_remarks"].append(rules.write_traces.output.remarks)
