"""Show the cells that a live run would buy, and their likely cost. Nothing is sent or spent."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from routeaudit.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", type=Path, help="a study file")
    parser.add_argument("--cells", action="store_true", help="list each cell")
    parser.add_argument(
        "--strategy", help="instead, forecast from `outcomes:` what a verdict on this would take"
    )


def main(args: Namespace) -> int:
    from routeaudit.collect.experiment import Experiment
    from routeaudit.collect.kinds import progress_of
    from routeaudit.collect.plan import plan
    from routeaudit.config.study import Study
    from routeaudit.workflow.wiring import study_file_of

    study = Study.load(study_file_of(args.study))
    if args.strategy:
        from routeaudit.collect.until_decided.outlook import from_outcomes  # Slow.

        print(*from_outcomes(study, args.strategy), sep="\n")
        return 0
    if study.outcomes and not study.collect:
        remedy = "Add `collect:`, or pass --strategy to see what a verdict on one would take."
        raise InputError(args.study, "this study collects nothing", remedy)
    print(*plan(progress_of(Experiment.of(study)), args.cells), sep="\n")
    return 0
