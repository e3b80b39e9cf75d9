DEPLOYMENT = RESULTS / "deployment"
AUDIT = study.deployment_audit
SIMULATED_LOGS = []

wire.add_part(
    "deployment",
    {DEPLOYMENT / "metrics.json": ["traffic", "drift", "policies"]},
    [DEPLOYMENT / "policies.csv"],
)


if "deployment" in study.simulate:

    rule simulate_deployment:
        input:
            HISTORY,
        output:
            attempts=RESULTS / "simulated/attempts.parquet",
        log:
            wire.log("simulate_deployment"),
        conda:
            wire.conda("analysis")
        params:
            **wire.job("workflow.jobs.simulate_deployment:write_log", seed=study.seed),
        shell:
            RUN_JOB

    SIMULATED_LOGS.append(rules.simulate_deployment.output.attempts)


rule import_attempts:
    input:
        HISTORY,
        SIMULATED_LOGS,
        ancient(wire.evidence([*study.deployment, *AUDIT.outcomes])),
    output:
        table=RESULTS / "tables/attempts.parquet",
        summary=RESULTS / "tables/attempts.json",
    log:
        wire.log("import_attempts"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.import_attempts:import_attempts",
            reads=[*study.deployment, *AUDIT.outcomes],
            sources=study.deployment,
            made=SIMULATED_LOGS,
            outcomes=AUDIT.outcomes,
            date_order=AUDIT.date_order,
            registry=study.known_models.for_analysis(),
            prices=study.prices,
        ),
    shell:
        RUN_JOB


rule audit_deployment:
    input:
        attempts=rules.import_attempts.output.table,
        summary=rules.import_attempts.output.summary,
    output:
        table=DEPLOYMENT / "policies.csv",
        metrics=DEPLOYMENT / "metrics.json",
    log:
        wire.log("audit_deployment"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.audit_deployment:write_audit", settings=AUDIT.judging, seed=study.seed
        ),
    shell:
        RUN_JOB


# A job of its own, so that a fault in the routing study doesn't stop the audit.
rule compare_with_backtest:
    input:
        **({"routing": RESULTS / "routing/metrics.json"} if "routing" in study.parts else {}),
        live=rules.audit_deployment.output.metrics,
    output:
        backtest=DEPLOYMENT / "backtest.json",
    log:
        wire.log("compare_with_backtest"),
    localrule: True
    conda:
        wire.conda("analysis")
    params:
        **wire.job("workflow.jobs.compare_with_backtest:write_comparison", strategy=AUDIT.strategy),
    shell:
        RUN_JOB


wire.add_part("deployment", {DEPLOYMENT / "backtest.json": []}, [])


rule deployment:
    input:
        HISTORY,
        wire.documents["deployment"],
        rules.audit_deployment.output.table,
    localrule: True
