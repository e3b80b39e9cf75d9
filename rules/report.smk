from routeaudit.figures.caption import caption
from routeaudit.figures.names import figure_module

MANIFEST = FIGURES / "figures.json"


rule figure:
    input:
        metrics=lambda wildcards: wire.figures[wildcards.figure],
    output:
        png=report(
            FIGURES / "{figure}.png",
            caption="caption.rst",
            category=lambda wildcards: wildcards.figure.partition("_")[0].title(),
        ),
        record=RESULTS / "figures/{figure}.json",
    log:
        wire.log("figures/{figure}"),
    wildcard_constraints:
        figure="|".join(wire.figures),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.figure:write_figure",
            imports=lambda wildcards: [figure_module(wildcards.figure)],
        ),
        caption=lambda wildcards, output: caption(output.record),
    shell:
        RUN_JOB


RECIPE = wire.recipe(map(figure_module, wire.figures))


rule figures:
    input:
        expand(rules.figure.output.png, figure=wire.figures),
        records=expand(rules.figure.output.record, figure=wire.figures),
        tables=wire.published,
    output:
        manifest=MANIFEST,
    log:
        wire.log("figures"),
    localrule: True
    conda:
        wire.conda("analysis")
    params:
        **wire.job("workflow.jobs.manifest:write_manifest", recipe=RECIPE),
    shell:
        RUN_JOB


rule verify_published:
    log:
        wire.log("verify_published"),
    localrule: True
    conda:
        wire.conda("analysis")
    params:
        **wire.job("workflow.jobs.manifest:verify_manifest", recipe=RECIPE, manifest=MANIFEST),
    shell:
        RUN_JOB


rule page:
    input:
        wire.published,
        manifest=MANIFEST,
    output:
        page=RESULTS / "report.html",
    log:
        wire.log("page"),
    localrule: True
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.page:write_page",
            imports=[f"routeaudit.report.{part}" for part in wire.documents],
            study=study.study,
            skipped=study.skip,
            data={part: study.data_of(part) for part in study.parts},
            credit=study.credit,
            documents=wire.documents,
        ),
    shell:
        RUN_JOB
