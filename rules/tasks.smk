rule import_tasks:
    input:
        HISTORY,
        MADE["tasks"],
        ancient(wire.evidence(study.tasks)),
    output:
        table=RESULTS / "tables/tasks.parquet",
    log:
        wire.log("import_tasks"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.import_tasks:import_tasks",
            reads=study.tasks,
            sources=study.tasks,
            made=MADE["tasks"],
        ),
    shell:
        RUN_JOB
