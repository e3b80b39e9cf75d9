from routeaudit.config.source import Source

SHEET = Source(path=study.repricing.sheet)
REGISTRY_IDS = {name: model.id for name, model in study.known_models.models.items() if model.id}

wire.add_part("routing", {ROUTING / "repricing.json": ["repricing"]}, [])


rule reprice:
    input:
        ancient(wire.evidence([SHEET, *POLICIES])),
        **{name: path for name, path in ROUTING_TABLES.items() if name != "control"},
    output:
        repricing=ROUTING / "repricing.json",
    log:
        wire.log("reprice"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.reprice:write_repricing",
            **ROUTING_SETTINGS | {"reads": [SHEET, *POLICIES]},
            sheet=SHEET.location,
            names=REGISTRY_IDS | study.repricing.names,
        ),
    shell:
        RUN_JOB
