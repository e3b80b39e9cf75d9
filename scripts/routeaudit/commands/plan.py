"""Show the cells that a live run would buy, and their likely cost. Nothing is sent or spent."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from routeaudit.errors import InputError
from routeaudit.words import count, dollars, listing


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", type=Path, help="a study file")
    parser.add_argument("--cells", action="store_true", help="list each cell")
    parser.add_argument(
        "--strategy", help="instead, forecast from `outcomes:` what a verdict on this would take"
    )


def main(args: Namespace) -> int:
    from tabulate import tabulate

    from routeaudit.collect.coding.experiment import CodingExperiment
    from routeaudit.collect.coding.free_lanes import lane_remarks, refusals
    from routeaudit.collect.coding.plan import cells_due, labels_due
    from routeaudit.collect.coding.progress import Progress
    from routeaudit.collect.coding.remarks import headroom
    from routeaudit.config.study import Study
    from routeaudit.ledger.journal import Journal
    from routeaudit.workflow.wiring import study_file_of

    study = Study.load(study_file_of(args.study))
    if args.strategy:
        from routeaudit.collect.until_decided.outlook import from_outcomes  # Slow.

        print(*from_outcomes(study, args.strategy), sep="\n")
        return 0
    if study.outcomes and not study.collect:
        remedy = "Add `collect:`, or pass --strategy to see what a verdict on one would take."
        raise InputError(args.study, "this study collects nothing", remedy)
    experiment = CodingExperiment.of(study)
    progress, cap = (
        Progress(experiment),
        0 if experiment.settings.require_zero_cost else experiment.settings.max_cost,
    )
    due, (labels, judging) = cells_due(progress), labels_due(progress)
    print(f"{count(len(progress.states), 'challenge')}, in mode {experiment.settings.mode}.\n")

    rows = [["model", "have", "missing", "stale", "maybe", "likely cost", "from"]]
    for model in experiment.names:
        own = [cell for cell in due if cell.cell.model == model]
        have = sum(cell.model == model for state in progress.states for cell in state.bought)
        stale = sum(cell.certain and bool(cell.changed) for cell in own)
        maybe = sum(not cell.certain for cell in own)
        basis = "past cells" if all(cell.measured for cell in own) else "a guess"
        cost = dollars(sum(cell.cost for cell in own))
        counts = map(str, [have, len(own) - stale - maybe, stale, maybe])
        rows.append([model, *counts, cost, basis if own else ""])
    print(tabulate(rows, "firstrow", disable_numparse=True), end="\n\n")
    if args.cells and due:
        rows = [["task", "model", "arm", "replicate", "likely cost", "state"]]
        for cell in due:
            why = f"stale: {listing(cell.changed)}" if cell.changed else "missing"
            model, arm, replicate = cell.cell
            about = [str(replicate), dollars(cell.cost), why if cell.certain else "maybe"]
            rows.append([cell.task, model, arm or "", *about])
        print(tabulate(rows, "firstrow", disable_numparse=True), end="\n\n")

    if changed := sorted({anchor for cell in due for anchor in cell.changed}):
        print(f"Changed since the stale cells were bought: {listing(changed)}.")
    if labels:
        print(f"The judge has {count(labels, 'task')} to rate, for about {dollars(judging)}.")
    if ungraded := sum(len(state.ungraded) for state in progress.states):
        print(f"To grade again, for free: {count(ungraded, 'patch', 'patches')}.")
    least = judging + sum(cell.cost for cell in due if cell.certain)
    most = judging + sum(cell.cost for cell in due)
    likely = " to ".join(dict.fromkeys(map(dollars, [least, most])))
    whole = "Going through every challenge" if experiment.pairing else "Completing it"
    print(f"{whole} would likely cost {likely}." if due or labels else "Nothing to buy.")
    audit = experiment.settings.audit_fraction
    if (
        experiment.settings.mode == "cost_optimal"
        and audit < 1
        and audit * len(progress.states) < 25
    ):
        print(
            "So few challenges may leave the audit too small for a verdict. Mode full needs none."
        )
    if experiment.pairing:
        from routeaudit.collect.until_decided.outlook import from_ledger

        print(*from_ledger(progress), sep="\n")
    journal = Journal(experiment.ledger.journal(experiment.study))
    refused = [f"A live run would refuse {refusal}" for refusal in refusals(progress)]
    for remark in [
        *lane_remarks(progress, journal),
        *refused,
        *(headroom(experiment) if due else []),
    ]:
        print(remark)
    budget = ", and has no `max_cost`" if cap is None else f" of {dollars(cap)}"
    print(f"The study has spent {dollars(journal.spent)}{budget}.")
    return 0
