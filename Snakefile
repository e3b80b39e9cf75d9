# routeaudit: sources -> canonical tables -> metrics -> figures -> report.html

from collections import defaultdict

from snakemake.utils import min_version

from routeaudit.workflow.wiring import RUN_JOB, Wiring, confine_cluster_job, history_marker

min_version("9.27")

wire = Wiring.of(workflow)
study = wire.study
RESULTS, FIGURES, HISTORY = study.results, study.figures, history_marker(study)

# What rules make for the importers, by kind, beside the user's own sources.
MADE = defaultdict(list)

STAGES = {
    "history": True,
    "prompts": study.collect and study.collect.prompts,
    "collect": study.challenges,
    "decide": study.collect and study.collect.strategy,
    "stamp": study.challenges,
    "deliberate": study.deliberate,
    "judges": study.judges and "deliberation" in study.parts,
    "ledger": not wire.live,
    "outcomes": "routing" in study.parts,
    "tasks": True,
    "routing": "routing" in study.parts,
    "repricing": "routing" in study.parts and study.repricing,
    "escalation": "escalation" in study.parts,
    "deliberation": "deliberation" in study.parts,
    "deployment": "deployment" in study.parts,
    "report": True,
}

for stage, wanted in STAGES.items():
    if wanted:

        include: f"rules/{stage}.smk"


rule all:
    default_target: True
    input:
        HISTORY,
        [getattr(rules, part).input for part in study.parts],
        wire.published,
        rules.figures.output,
        rules.page.output,
        wire.attachments(),
    localrule: True


confine_cluster_job(workflow)
