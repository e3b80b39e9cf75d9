# Money buys ledger records, never a rule's output, so deleting or forcing outputs costs nothing.

from time import time_ns

from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import CodingProgress
from routeaudit.collect.requirements import require_live
from routeaudit.collect.user_code import files_of
from routeaudit.config.source import Source
from routeaudit.tables.challenge_files import spec_files

COLLECT = RESULTS / "collect"
COLLECTING = CODING = CodingExperiment.of(study)
# Only input functions ask it anything, so the ledger isn't read until a job needs it.
PROGRESS = CodingProgress(CODING)
LEDGER_STATE = wire.ledger_state("collect", PROGRESS.files, due=lambda: PROGRESS.due)

SPECS = spec_files(study.collect.challenges)
SPECS += [study.collect.tasks] if isinstance(study.collect.tasks, Path) else []
SPEC_SOURCES = [Source(path=path) for path in SPECS]
COLLECT_SOURCES = [*SPEC_SOURCES, *(Source(path=path) for path in files_of(study.collect.check))]
COLLECT_SOURCES += [Source(path=path) for path in study.routing.policies if CODING.pairing]
COLLECT_SOURCES += [Source(path=study.collect.overlay)] if study.collect.lanes else []

if wire.live:
    require_live(study.collect)
    PLACE = {challenge.instance_id: place for place, challenge in enumerate(CODING.challenges)}
    PICTURED = {challenge.instance_id for challenge in CODING.challenges if challenge.multimodal}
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
                "workflow.jobs.preflight:preflight",
                experiment=CODING,
                outcomes=study.outcomes,
                permit=wire.permit,
                spends=True,
            ),
            # Every live run tries again whatever the last one left undone.
            started=time_ns(),
        shell:
            RUN_JOB

    rule buy_challenge:
        input:
            # Challenges with pictures wait for those without.
            lambda wildcards: (
                [COLLECT / f"{s.task}.done" for s in PROGRESS.due if s.task not in PICTURED]
                if wildcards.task in PICTURED
                else []
            ),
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
                "workflow.jobs.buy_challenge:buy_challenge",
                experiment=CODING,
                permit=wire.permit,
                spends=True,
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
                "workflow.jobs.buy_until_decided:buy_until_decided",
                experiment=CODING,
                permit=wire.permit,
                workers=min(study.collect.batch, CORES),
                spends=True,
            ),
        shell:
            RUN_JOB

    rule close_run:
        input:
            lambda wildcards: (
                [COLLECT / "batches"]
                if CODING.pairing and PROGRESS.due
                else [COLLECT / f"{state.task}.done" for state in PROGRESS.due]
            ),
        output:
            state=LEDGER_STATE.next,
        log:
            wire.log("close_run"),
        localrule: True
        conda:
            wire.conda("analysis")
        params:
            **wire.job("workflow.jobs.close_run:close_run", experiment=CODING, spends=True),
        shell:
            RUN_JOB


rule export_ledger:
    input:
        HISTORY,
        LEDGER_STATE,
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
            "workflow.jobs.export_ledger:export_ledger",
            reads=COLLECT_SOURCES,
            experiment=CODING,
        ),
    shell:
        RUN_JOB


for table in ("outcomes", "tasks", "remarks"):
    MADE[table].append(rules.export_ledger.output[table])
