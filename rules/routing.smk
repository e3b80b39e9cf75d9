from routeaudit.config.routing import EMBEDDINGS
from routeaudit.config.source import Source
from routeaudit.readers.formats import may_have_text

ROUTING = RESULTS / "routing"
ROUTING_TABLES = {
    "outcomes": rules.import_outcomes.output.table,
    "summary": rules.import_outcomes.output.summary,
    "tasks": rules.import_tasks.output.table,
}
POLICIES = [Source(path=path) for path in study.routing.policies]
ROUTING_SETTINGS = {
    "reads": POLICIES,
    "registry": study.known_models.for_analysis(),
    "settings": study.routing,
    "seed": study.seed,
}
ROUTING_FIGURES = "policy trade_offs cost_quality differences verifier gate regret solves capability coverage arms"
TEXT_FIGURES = "learning_curve transfer sweep sensitivity exploration"

wire.add_part(
    "routing",
    {ROUTING / "metrics.json": ROUTING_FIGURES.split()},
    [ROUTING / "strategies.csv", ROUTING / "policy.yaml"],
)


HAS_TEXT = study.tasks or MADE["tasks"] or any(map(may_have_text, study.outcomes))

if HAS_TEXT and study.routing.reads_text and not MADE["decision"]:

    rule embed:
        input:
            # With these, an archive rebuilds without downloading the model.
            [EMBEDDINGS] if wire.archiving and EMBEDDINGS.exists() else [],
            outcomes=rules.import_outcomes.output.table,
            tasks=rules.import_tasks.output.table,
        output:
            vectors=RESULTS / "tables/vectors.npz",
            control=RESULTS / "tables/control.json",
        log:
            wire.log("embed"),
        conda:
            wire.conda("analysis")
        params:
            **wire.job(
                "workflow.jobs.embed:embed_tasks", embedder=study.routing.embedder, seed=study.seed
            ),
        shell:
            RUN_JOB

    ROUTING_TABLES |= rules.embed.output.items()

    rule diagnose_routing:
        input:
            **ROUTING_TABLES,
        output:
            diagnostics=ROUTING / "diagnostics.json",
        log:
            wire.log("diagnose_routing"),
        conda:
            wire.conda("analysis")
        params:
            **wire.job("workflow.jobs.diagnose_routing:write_diagnostics", **ROUTING_SETTINGS),
        shell:
            RUN_JOB

    wire.add_part("routing", {ROUTING / "diagnostics.json": TEXT_FIGURES.split()}, [])


rule score_routing:
    input:
        ancient(wire.evidence(POLICIES)),
        **ROUTING_TABLES,
        **{name: path for name in ("decision", "tested") for path in MADE[name]},
    output:
        table=ROUTING / "strategies.csv",
        metrics=ROUTING / "metrics.json",
        policy=ROUTING / "policy.yaml",
        policies=directory(ROUTING / "policies"),
    log:
        wire.log("score_routing"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job("workflow.jobs.score_routing:score", **ROUTING_SETTINGS),
    shell:
        RUN_JOB


if not MADE["decision"]:

    rule what_if:
        input:
            **{name: ROUTING_TABLES[name] for name in ("outcomes", "summary", "tasks")},
            metrics=rules.score_routing.output.metrics,
        output:
            ladders=ROUTING / "what_if.json",
        log:
            wire.log("what_if"),
        conda:
            wire.conda("analysis")
        params:
            **wire.job("workflow.jobs.what_if:write_what_if", **ROUTING_SETTINGS),
        shell:
            RUN_JOB

    wire.add_part("routing", {ROUTING / "what_if.json": []}, [])


rule routing:
    input:
        HISTORY,
        rules.import_outcomes.output.csv,
        rules.score_routing.output,
    localrule: True
