"""Name each stale output and why it is stale, and exit 1 if there is one. Nothing is rebuilt."""

from argparse import REMAINDER, ArgumentParser, Namespace
from pathlib import Path

# Snakemake's words for a reason, and ours. The first three are the tags of `Wiring.job`.
REASONS = {
    "'code:": "its code changed",
    "'settings:": "its settings changed",
    "'data:": "a source's content changed",
    "Missing output": "it is missing",
    "Incomplete output": "its last run was cut short",
    "Updated input": "an input changed",
    "Set of input": "its inputs changed",
    "Code has changed": "its rule changed",
    "updated by another job": "an input is stale",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", type=Path, nargs="?", help="a study file (default: the demo)")
    parser.add_argument("options", nargs=REMAINDER, metavar="[TARGET] [snakemake options]")


def main(args: Namespace) -> int:
    from routeaudit.workflow.launch import Launch
    from routeaudit.workflow.ledger_state import FOLDER_ENDING
    from routeaudit.workflow.wiring import DEMO, history_marker

    path = args.study or DEMO
    launch = Launch(path, args.options)
    study = launch.study
    if (study.figures / "figures.json").exists() and not history_marker(study).exists():
        # Published results on a fresh clone: Snakemake has no record, but their digests do.
        run = Launch(path, ["verify_published"]).run()
        if not run.succeeded:
            run.report_failure()
            return 1
    else:
        run, stale = launch.stale()
        if not run.succeeded:
            return run.report_failure()
        for output, reason in stale.items():
            why = [ours for theirs, ours in REASONS.items() if theirs in reason]
            if output.parent.suffix.endswith(FOLDER_ENDING):
                why = ["the ledger is to be read again"]
            print(f"stale: {output}: {'; '.join(why) or reason}")
        if stale:
            return 1
    print(f"The study '{study.study}' is up to date.")
    return 0
