ESCALATION = RESULTS / "escalation"
ESCALATION_FIGURES = "savings curves steps_seen policy timelines"

wire.add_part(
    "escalation",
    {ESCALATION / "metrics.json": ESCALATION_FIGURES.split()},
    [ESCALATION / "detectors.csv"],
)


if "escalation" in study.simulate:

    rule simulate_steps:
        input:
            HISTORY,
        output:
            steps=RESULTS / "simulated/steps.parquet",
        log:
            wire.log("simulate_steps"),
        conda:
            wire.conda("analysis")
        params:
            **wire.job("workflow.jobs.simulate_steps:simulate_steps", seed=study.seed),
        shell:
            RUN_JOB

    MADE["steps"].append(rules.simulate_steps.output.steps)


rule import_steps:
    input:
        HISTORY,
        MADE["steps"],
        MADE["step_remarks"],
        ancient(wire.evidence(study.trajectories)),
    output:
        table=RESULTS / "tables/steps.parquet",
        summary=RESULTS / "tables/steps.json",
    log:
        wire.log("import_steps"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.import_steps:import_steps",
            reads=study.trajectories,
            sources=study.trajectories,
            made=MADE["steps"],
            remarks=MADE["step_remarks"],
            detectors=sorted(study.escalation.detectors),
        ),
    shell:
        RUN_JOB


ESCALATION_TABLES = {
    "steps": rules.import_steps.output.table,
    "summary": rules.import_steps.output.summary,
    "tasks": rules.import_tasks.output.table,
}
if "routing" in study.parts:
    ESCALATION_TABLES |= {
        "outcomes": rules.import_outcomes.output.table,
        "outcomes_summary": rules.import_outcomes.output.summary,
    }


rule score_escalation:
    input:
        **ESCALATION_TABLES,
    output:
        table=ESCALATION / "detectors.csv",
        metrics=ESCALATION / "metrics.json",
    log:
        wire.log("score_escalation"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.escalation:score_escalation",
            settings=study.escalation,
            registry=study.known_models.for_analysis(),
            cost=study.routing.cost,
            seed=study.seed,
        ),
    shell:
        RUN_JOB


rule escalation:
    input:
        HISTORY,
        rules.score_escalation.output,
    localrule: True
