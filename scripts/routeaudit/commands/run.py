"""Build a study, then print its verdict and the path of its report."""

import json
import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from routeaudit.errors import InputError
from routeaudit.words import SIMULATED

if TYPE_CHECKING:
    from routeaudit.config.study import Study

# With any of these, Snakemake looks or cleans up, and what is on disk may be stale.
NOT_BUILDING = (
    "archive cleanup_metadata d3dag dag delete_all_output delete_temp_output detailed_summary "
    "dryrun filegraph lint list_rules list_target_rules omit_from report rulegraph summary touch "
    "unlock until"
)
OWN_FLAGS = ("--live", "--json", "--gate")
GATE_FAILED = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", type=Path, help="a study file, your results or logs, or e.g. demo")
    parser.add_argument("--live", action="store_true", help="allow spending, up to the max_cost")
    parser.add_argument("--json", action="store_true", help="print the decision, and nothing else")
    parser.add_argument("--gate", action="store_true", help=f"exit {GATE_FAILED} unless it is PASS")
    parser.add_argument(
        "options",
        nargs=REMAINDER,
        metavar="[TARGET] [snakemake options]",
        help="targets: all (default), routing, escalation, deliberation, deployment or a file",
    )


def main(args: Namespace) -> int:
    from routeaudit.config.study import Part
    from routeaudit.workflow.launch import Launch
    from routeaudit.workflow.wiring import claim_results, lock_study

    for flag in {*OWN_FLAGS} & {*args.options}:
        setattr(args, flag.removeprefix("--"), True)
    options = [option for option in args.options if option not in OWN_FLAGS]
    launch = Launch(args.study, options, live=args.live)
    study, targets = launch.study, launch.options.targets or ["all"]
    for part in set(targets) & set(get_args(Part)) - set(study.parts):
        remedy = f"Add some, or choose from: all, {', '.join(study.parts)}."
        raise InputError(args.study, f"there is no evidence for {part}", remedy)
    building = not any(getattr(launch.options, option) for option in NOT_BUILDING.split())
    page = study.results / "report.html"
    whole = "all" in targets or page in map(Path, targets)
    asked = [part for part in study.parts if building and (whole or part in targets)]
    deciding = next((part for part in ("routing", "deployment") if part in asked), None)
    if (args.json or args.gate) and not deciding:
        remedy = "Build the routing or the deployment part."
        raise InputError("--json" if args.json else "--gate", "this run decides nothing", remedy)

    if building:  # Until the verdict is printed, or it might be another run's.
        lock_study(study)
        claim_results(study, launch.study_file)
    run, exit_code = launch.run(silent=args.json), 0
    while not run.succeeded:
        exit_code = max(exit_code, run.report_failure())
        if not (building and whole and run.failed_logs and (rest := launch.without_failed_part())):
            return exit_code
        launch, run = rest, rest.run(silent=args.json)
    if building and not args.json:
        _print_findings(study, [part for part in asked if part in launch.study.parts])
        for target in [page] if whole else targets:
            print(study.results / target if target in study.parts else target)
    if (args.json or args.gate) and deciding in launch.study.parts:
        passed = _decide(study.results / str(deciding) / "metrics.json", args.json)
        return exit_code or (GATE_FAILED if args.gate and not passed else 0)
    return exit_code


def _print_findings(study: "Study", parts: Sequence[str]) -> None:
    from routeaudit.results.recommendation import Findings
    from routeaudit.results.storage import read_as

    for part in parts:
        said = read_as(study.results / part / "metrics.json", Findings)
        for warning in [*said.choices, *said.warnings]:
            print(f"note: {warning}", file=sys.stderr)
        sentences = [one.sentence for one in said.statements] or [said.headline]
        for sentence in [*sentences, *said.summary]:
            print(f"{SIMULATED} " * said.simulated + sentence)


def _decide(metrics: Path, as_json: bool) -> bool:
    from routeaudit.files import plain
    from routeaudit.results.decision import Decided
    from routeaudit.results.storage import read_as

    decision = read_as(metrics, Decided).decision
    if as_json:
        print(json.dumps(plain(decision)))
    elif decision.status != "PASS":
        print(f"The gate fails, as {decision.status}: {decision.sentence}", file=sys.stderr)
    return decision.status == "PASS"
