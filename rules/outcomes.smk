if "routing" in study.simulate:

    rule simulate_outcomes:
        input:
            HISTORY,
        output:
            outcomes=RESULTS / "simulated/outcomes.parquet",
            tasks=RESULTS / "simulated/tasks.parquet",
        log:
            wire.log("simulate_outcomes"),
        conda:
            wire.conda("analysis")
        params:
            **wire.job("workflow.jobs.simulate_outcomes:write_outcomes", seed=study.seed),
        shell:
            RUN_JOB

    MADE["outcomes"].append(rules.simulate_outcomes.output.outcomes)
    MADE["tasks"].append(rules.simulate_outcomes.output.tasks)


rule import_outcomes:
    input:
        HISTORY,
        MADE["outcomes"],
        MADE["remarks"],
        ancient(wire.evidence(study.outcomes)),
    output:
        table=RESULTS / "tables/outcomes.parquet",
        summary=RESULTS / "tables/outcomes.json",
        csv=RESULTS / "outcomes.csv",
    log:
        wire.log("import_outcomes"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.import_outcomes:import_outcomes",
            reads=study.outcomes,
            sources=study.outcomes,
            made=MADE["outcomes"],
            remarks=MADE["remarks"],
            models=study.models,
            prices=study.prices,
            signals=study.routing.signals,
            registry=study.known_models.for_analysis(),
        ),
    shell:
        RUN_JOB
