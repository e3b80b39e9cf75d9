DELIBERATION = RESULTS / "deliberation"
DELIBERATION_FIGURES = "routers reliability risk_coverage commitment tiers odds_ratios"


if "deliberation" in study.simulate:

    rule simulate_traces:
        input:
            HISTORY,
        output:
            traces=RESULTS / "simulated/traces.jsonl",
        log:
            wire.log("simulate_traces"),
        conda:
            wire.conda("analysis")
        params:
            **wire.job("workflow.jobs.simulate_traces:simulate_traces", seed=study.seed),
        shell:
            RUN_JOB

    MADE["traces"].append(rules.simulate_traces.output.traces)


rule import_traces:
    input:
        HISTORY,
        MADE["traces"],
        ancient(wire.evidence(study.traces)),
    output:
        candidates=RESULTS / "tables/candidates.parquet",
        runs=RESULTS / "tables/runs.parquet",
    log:
        wire.log("import_traces"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.import_traces:import_traces",
            reads=study.traces,
            sources=study.traces,
            made=MADE["traces"],
        ),
    shell:
        RUN_JOB


rule compare_answers:
    input:
        **rules.import_traces.output,
    output:
        polls=RESULTS / "tables/polls.parquet",
        traces=RESULTS / "tables/traces.parquet",
        links=RESULTS / "tables/links.parquet",
        pairs=RESULTS / "tables/pairs.parquet",
        undecided=RESULTS / "tables/undecided.parquet",
        csv=DELIBERATION / "undecided.csv",
    log:
        wire.log("compare_answers"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.compare_answers:compare_answers",
            answer_format=study.deliberation.answer_format,
        ),
    shell:
        RUN_JOB


rule audit_traces:
    input:
        MADE["verdicts"],
        MADE["trace_remarks"],
        ancient(wire.evidence(study.deliberation.verdicts)),
        polls=rules.compare_answers.output.polls,
        traces=rules.compare_answers.output.traces,
        links=rules.compare_answers.output.links,
        pairs=rules.compare_answers.output.pairs,
    output:
        metrics=DELIBERATION / "metrics.json",
        card=DELIBERATION / "card.json",
        table=DELIBERATION / "audit.csv",
        tiers=DELIBERATION / "tiers.csv",
        maps=DELIBERATION / "calibration_map.csv",
        arms=DELIBERATION / "arms.csv",
    log:
        wire.log("audit_traces"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.deliberation:audit_traces",
            reads=study.deliberation.verdicts,
            judged=MADE["verdicts"],
            remarks=MADE["trace_remarks"],
            settings=study.deliberation,
            seed=study.seed,
        ),
    shell:
        RUN_JOB


wire.add_part(
    "deliberation",
    {DELIBERATION / "metrics.json": DELIBERATION_FIGURES.split()},
    [*map(Path, rules.audit_traces.output[1:])],
)


rule deliberation:
    input:
        HISTORY,
        rules.audit_traces.output,
    localrule: True
