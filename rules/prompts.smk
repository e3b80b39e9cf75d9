# Money buys ledger records, never a rule's output, so deleting or forcing outputs costs nothing.

from routeaudit.collect.experiment import Experiment
from routeaudit.collect.requirements import require_live
from routeaudit.collect.user_code import files_of
from routeaudit.config.source import Source
from routeaudit.ledger.kinds import JUDGEMENT, REPLY

COLLECT = RESULTS / "collect"
COLLECTING = Experiment.of(study)
LEDGER_STATE = wire.ledger_state("collect", lambda: COLLECTING.ledger.paths(REPLY, JUDGEMENT))
FUNCTIONS = [*files_of(study.collect.grader), *files_of(study.collect.check)]
COLLECT_SOURCES = [
    *study.collect.prompts,
    *(Source(path=path) for path in [*FUNCTIONS, *COLLECTING.files]),
]

if wire.live:
    require_live(study.collect)

    rule buy_prompts:
        input:
            HISTORY,
            ancient(wire.evidence(COLLECT_SOURCES + study.outcomes)),
        output:
            state=LEDGER_STATE.folder / "{state}",
        log:
            wire.log("buy_prompts/{state}"),
        conda:
            wire.conda("live")
        params:
            **wire.job(
                "workflow.jobs.buy_prompts:buy_prompts",
                reads=COLLECT_SOURCES,
                spends=True,
                permit=wire.permit,
                experiment=COLLECTING,
                outcomes=study.outcomes,
            ),
        shell:
            RUN_JOB


rule grade_replies:
    input:
        HISTORY,
        LEDGER_STATE,
        ancient(wire.evidence(COLLECT_SOURCES)),
    output:
        outcomes=COLLECT / "outcomes.parquet",
        remarks=COLLECT / "remarks.json",
    log:
        wire.log("grade_replies"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.grade_replies:grade_replies",
            reads=COLLECT_SOURCES,
            experiment=COLLECTING,
        ),
    shell:
        RUN_JOB


rule export_prompts:
    input:
        HISTORY,
        ancient(wire.evidence(study.collect.prompts)),
    output:
        tasks=COLLECT / "tasks.parquet",
    log:
        wire.log("export_prompts"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.export_prompts:export_prompts",
            reads=study.collect.prompts,
            sources=study.collect.prompts,
        ),
    shell:
        RUN_JOB


MADE["outcomes"].append(rules.grade_replies.output.outcomes)
MADE["remarks"].append(rules.grade_replies.output.remarks)
MADE["tasks"].append(rules.export_prompts.output.tasks)
