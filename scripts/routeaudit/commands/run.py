"""Build a study, then print its verdict and the path of its report."""

import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from pathlib import Path
from typing import get_args

from routeaudit.errors import InputError
from routeaudit.words import SIMULATED

# With any of these, Snakemake looks or cleans up, and what is on disk may be stale.
NOT_BUILDING = (
    "archive cleanup_metadata d3dag dag delete_all_output delete_temp_output detailed_summary "
    "dryrun filegraph lint list_rules list_target_rules omit_from report rulegraph summary touch "
    "unlock until"
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", type=Path, help="a study file, a table of outcomes, or e.g. demo")
    parser.add_argument("--live", action="store_true", help="allow spending, up to the max_cost")
    parser.add_argument(
        "options",
        nargs=REMAINDER,
        metavar="[TARGET] [snakemake options]",
        help="targets: all (default), routing, escalation, deliberation, deployment or a file",
    )


def main(args: Namespace) -> int:
    from routeaudit.config.study import Part
    from routeaudit.results.recommendation import Findings
    from routeaudit.results.storage import read_as
    from routeaudit.workflow.launch import Launch

    options = [option for option in args.options if option != "--live"]
    launch = Launch(args.study, options, live=args.live or options != args.options)
    study, targets = launch.study, launch.options.targets or ["all"]
    for part in set(targets) & set(get_args(Part)) - set(study.parts):
        remedy = f"Add some, or choose from: all, {', '.join(study.parts)}."
        raise InputError(args.study, f"there is no evidence for {part}", remedy)
    building = not any(getattr(launch.options, option) for option in NOT_BUILDING.split())
    page = study.results / "report.html"
    whole = "all" in targets or page in map(Path, targets)

    run, exit_code = launch.run(), 0
    while not run.succeeded:
        exit_code = max(exit_code, run.report_failure())
        if not (building and whole and run.failed_logs and (rest := launch.without_failed_part())):
            return exit_code
        launch, run = rest, rest.run()
    if building:
        for part in launch.study.parts:
            if whole or part in targets:
                said = read_as(study.results / part / "metrics.json", Findings)
                for warning in said.warnings:
                    print(f"note: {warning}", file=sys.stderr)
                sentences = [one.sentence for one in said.statements] or [said.headline]
                for sentence in [*sentences, *said.summary]:
                    print(f"{SIMULATED} " * said.simulated + sentence)
        for target in [page] if whole else targets:
            print(study.results / target if target in study.parts else target)
    return exit_code
