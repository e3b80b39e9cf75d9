# Grades are cached beside the ledger, so rerunning these rules tests no tree twice.


STAMPS = RESULTS / "stamps"
REPLAYED = []

if study.stamp:
    REPLAYED = sorted(challenge.instance_id for challenge in CODING.challenges)

    rule check_replay:
        input:
            HISTORY,
            LEDGER_STATE,
        output:
            ready=STAMPS / "ready",
        log:
            wire.log("check_replay"),
        conda:
            wire.conda("live")
        params:
            **wire.job(
                "workflow.jobs.stamp:check_replay",
                reads=SPEC_SOURCES,
                experiment=CODING,
                settings=study.stamp,
            ),
        shell:
            RUN_JOB

    rule stamp_challenge:
        input:
            rules.check_replay.output,
        output:
            stamps=STAMPS / "challenges/{task}.json",
        log:
            wire.log("stamp/{task}"),
        conda:
            wire.conda("live")
        params:
            **wire.job(
                "workflow.jobs.stamp:stamp_challenge", experiment=CODING, settings=study.stamp
            ),
        shell:
            RUN_JOB


rule export_steps:
    input:
        HISTORY,
        LEDGER_STATE,
        [STAMPS / f"challenges/{task}.json" for task in REPLAYED],
        rules.check_replay.output if study.stamp else [],
    output:
        steps=STAMPS / "steps.parquet",
        remarks=STAMPS / "remarks.json",
        gate=STAMPS / "admissibility.csv",
    log:
        wire.log("export_steps"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.export_steps:export_steps",
            reads=SPEC_SOURCES,
            experiment=CODING,
            stamps=STAMPS / "challenges" if study.stamp else None,
        ),
    shell:
        RUN_JOB


if "escalation" not in study.simulate:
    MADE["steps"].append(rules.export_steps.output.steps)
    MADE["step_remarks"].append(rules.export_steps.output.remarks)
