from routeaudit.workflow.wiring import lock_study


onstart:
    lock_study(study)
    if wire.live:
        wire.start_buying()


# Every first step depends on this mark, so all is rebuilt where Snakemake's records are gone.
rule history:
    output:
        HISTORY,
    log:
        wire.log("history"),
    localrule: True
    conda:
        wire.conda("analysis")
    shell:
        "touch {output:q} {log:q}"
