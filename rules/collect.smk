# Money buys ledger records, never a rule's output, so deleting or forcing outputs costs nothing.

from os import getpid
from time import time_ns

from routeaudit.config.source import Source
from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import Progress
from routeaudit.collect.requirements import require_live
from routeaudit.tables.challenges import TOY, spec_files
from routeaudit.workflow.archive import packable

CODING = CodingExperiment.of(study)
PROGRESS = Progress(CODING)
COLLECT = RESULTS / "collect"
# The toy challenges come with the workflow, so an archive has them already.
SPECS = [] if str(study.collect.challenges) == TOY else spec_files(study.collect.challenges)
SPECS += [study.collect.tasks] if isinstance(study.collect.tasks, Path) else []
# Changes when the study's records do. A rule that reads the ledger takes it as an input.
LEDGER_STATE = HISTORY.with_suffix(".ledger")
DUE = PROGRESS.due if wire.live else []
BOUGHT = [COLLECT / "batches"] if CODING.comparison else [COLLECT / f"{s.task}.done" for s in DUE]
CODING_SOURCES = [Source(path=path) for path in SPECS]
CODING_SOURCES += [Source(path=path) for path in study.routing.policies if CODING.comparison]
CODING_SOURCES += [Source(path=study.collect.overlay)] if study.collect.lanes else []

if wire.live:
    require_live(study.collect)
    PLACE = {state.task: place for place, state in enumerate(PROGRESS.states)}
    PICTURED = {state.task for state in PROGRESS.states if state.challenge.multimodal}
    TEXT_FIRST = [COLLECT / f"{state.task}.done" for state in DUE if state.task not in PICTURED]
    CORES = workflow.resource_settings.cores or study.collect.batch  # A cluster may set none.

    rule preflight:
        input:
            HISTORY,
            ancient(wire.evidence(study.outcomes)),
        output:
            run_id=COLLECT / "run_id",
        log:
            wire.log("preflight"),
        localrule: True
        conda:
            wire.conda("live")
        params:
            **wire.job(
                "collect.coding.jobs:open_run",
                experiment=CODING,
                outcomes=study.outcomes,
                spends=True,
            ),
            # Every live run tries again whatever the last one left undone.
            started=time_ns(),
        shell:
            RUN_JOB

    rule buy_challenge:
        input:
            lambda wildcards: TEXT_FIRST if wildcards.task in PICTURED else [],
            run_id=rules.preflight.output.run_id,
        output:
            done=COLLECT / "{task}.done",
        log:
            wire.log("collect/{task}"),
        priority: lambda wildcards: len(PLACE) - PLACE[wildcards.task]
        conda:
            wire.conda("live")
        params:
            **wire.job(
                "collect.coding.jobs:buy_challenge", experiment=CODING, owner=getpid(), spends=True
            ),
        shell:
            RUN_JOB

    rule buy_until_decided:
        input:
            run_id=rules.preflight.output.run_id,
        output:
            done=COLLECT / "batches",
        log:
            wire.log("buy_until_decided"),
        conda:
            wire.conda("live")
        threads: study.collect.batch
        params:
            **wire.job(
                "collect.until_decided.batches:buy_until_decided",
                experiment=CODING,
                owner=getpid(),
                workers=min(study.collect.batch, CORES),
                spends=True,
            ),
        shell:
            RUN_JOB


if DUE:

    rule close_run:
        input:
            BOUGHT,
        output:
            saved=LEDGER_STATE,
        log:
            wire.log("close_run"),
        localrule: True
        conda:
            wire.conda("analysis")
        params:
            **wire.job("collect.coding.remarks:close_run", experiment=CODING, spends=True),
        shell:
            RUN_JOB

else:
    PROGRESS.write_state(LEDGER_STATE)


rule export_ledger:
    input:
        HISTORY,
        LEDGER_STATE,
        ancient(PROGRESS.files() if wire.archiving and packable(CODING.ledger.root) else []),
    output:
        outcomes=COLLECT / "outcomes.parquet",
        tasks=COLLECT / "tasks.parquet",
        remarks=COLLECT / "remarks.json",
    log:
        wire.log("export_ledger"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "collect.coding.export:export",
            reads=CODING_SOURCES,
            experiment=CODING,
        ),
    shell:
        RUN_JOB


for table in ("outcomes", "tasks", "remarks"):
    MADE[table].append(rules.export_ledger.output[table])


if CODING.comparison:

    rule decide:
        input:
            HISTORY,
            LEDGER_STATE,
        output:
            decision=COLLECT / "decision.json",
        log:
            wire.log("decide"),
        localrule: True
        conda:
            wire.conda("analysis")
        params:
            **wire.job(
                "collect.until_decided.decision:write_decision",
                reads=CODING_SOURCES,
                experiment=CODING,
            ),
        shell:
            RUN_JOB

    MADE["decision"].append(rules.decide.output.decision)
