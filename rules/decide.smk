# The verdict of the mode `until_decided`, from the ledger alone.


rule decide:
    input:
        HISTORY,
        LEDGER_STATE,
    output:
        decision=COLLECT / "decision.json",
        tested=COLLECT / "tested.yaml",
    log:
        wire.log("decide"),
    localrule: True
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.decide:write_decision",
            reads=COLLECT_SOURCES,
            experiment=COLLECTING,
        ),
    shell:
        RUN_JOB


for name, path in rules.decide.output.items():
    MADE[name].append(path)
