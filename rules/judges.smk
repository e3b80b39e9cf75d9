# LLM judges of the pairs of answers that the audit's own comparison leaves undecided.

from routeaudit.collect.requirements import require_live
from routeaudit.ledger.kinds import VERDICT
from routeaudit.ledger.store import Ledger

JUDGES = study.paying_stages[-1]
VERDICTS_STATE = wire.ledger_state("judges", lambda: Ledger(JUDGES.ledger).paths(VERDICT))
UNDECIDED = RESULTS / "tables/undecided.parquet"

if wire.live:
    require_live(JUDGES)

    rule buy_verdicts:
        input:
            undecided=UNDECIDED,
        output:
            state=VERDICTS_STATE.folder / "{state}",
        log:
            wire.log("buy_verdicts/{state}"),
        conda:
            wire.conda("live")
        params:
            **wire.job(
                "workflow.jobs.buy_verdicts:buy_verdicts",
                spends=True,
                permit=wire.permit,
                settings=JUDGES,
                registry=study.known_models,
                study=study.study,
            ),
        shell:
            RUN_JOB


rule write_verdicts:
    input:
        VERDICTS_STATE,
        undecided=UNDECIDED,
    output:
        verdicts=RESULTS / "tables/verdicts.parquet",
        remarks=RESULTS / "tables/verdicts.json",
    log:
        wire.log("write_verdicts"),
    conda:
        wire.conda("analysis")
    params:
        **wire.job(
            "workflow.jobs.write_verdicts:write_verdicts",
            settings={"models": JUDGES.models, "ledger": JUDGES.ledger},
            registry=study.known_models,
            study=study.study,
        ),
    shell:
        RUN_JOB


MADE["verdicts"].append(rules.write_verdicts.output.verdicts)
MADE["trace_remarks"].append(rules.write_verdicts.output.remarks)
