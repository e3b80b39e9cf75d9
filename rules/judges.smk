# LLM judges of the pairs of answers that the audit's own comparison leaves undecided.

from os import getpid
from time import time_ns

from routeaudit.collect.deliberation.holdings import VERDICT, Holdings
from routeaudit.ledger.store import Ledger
from routeaudit.collect.requirements import require_live
from routeaudit.workflow.archive import packable

JUDGES = study.judges.following(study.deliberate or study.collect)
VERDICTS = Holdings(Ledger(JUDGES.ledger), VERDICT)
VERDICTS_STATE = HISTORY.with_suffix(".verdicts")
UNDECIDED = RESULTS / "tables/undecided.parquet"

if wire.live:
    require_live(JUDGES)

    rule buy_verdicts:
        input:
            undecided=UNDECIDED,
        output:
            state=VERDICTS_STATE,
        log:
            wire.log("buy_verdicts"),
        conda:
            wire.conda("live")
        params:
            **wire.job(
                "collect.deliberation.jobs:buy_verdicts",
                spends=True,
                owner=getpid(),
                settings=JUDGES,
                registry=study.known_models,
                study=study.study,
            ),
            started=time_ns(),
        shell:
            RUN_JOB

else:
    VERDICTS.write_state(VERDICTS_STATE)


rule write_verdicts:
    input:
        VERDICTS_STATE,
        ancient([*map(packable, VERDICTS.files())] if wire.archiving else []),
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
            "collect.deliberation.judging:write_verdicts",
            settings={"models": JUDGES.models, "ledger": JUDGES.ledger},
            registry=study.known_models,
            study=study.study,
        ),
    shell:
        RUN_JOB


MADE["verdicts"].append(rules.write_verdicts.output.verdicts)
MADE["trace_remarks"].append(rules.write_verdicts.output.remarks)
