"""Compare what the ledger tracked with what the provider billed, and exit 1 on an alarm."""

import math
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from datetime import UTC, datetime

from routeaudit.commands.ledger_argument import add_ledger_argument, open_ledger
from routeaudit.errors import InputError, suggest
from routeaudit.words import dollars


def amount(text: str) -> float:
    if not 0 <= (value := float(text.removeprefix("$"))) < math.inf:
        raise ValueError(text)
    return value


def moment(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def add_arguments(parser: ArgumentParser) -> None:
    add_ledger_argument(parser)
    add = parser.add_argument
    add("--billed", type=amount, metavar="USD", help="the total on the provider's dashboard")
    add("--start", type=moment, help="the window's start, as 2026-07-25 or with a time; in UTC")
    add("--end", type=moment, help="the first moment after the window")
    add("--provider", help="count only this provider's calls")
    add("--tolerance", type=amount, default=0.15, help="the drift that is let pass (0.15)")
    add(
        "--gap", type=amount, default=3, help="the ratio of bill to token cost that is let pass (3)"
    )


def main(args: Namespace) -> int:
    from pydantic_core import to_jsonable_python
    from tabulate import tabulate

    from routeaudit.ledger.lines import JsonLines
    from routeaudit.ledger.reconciliation import calls_between, reconcile

    ledger, _ = open_ledger(args.source)
    if args.start and args.end and args.start >= args.end:
        raise InputError("--end", "it is not after --start", "Give a later one.")
    made = [*calls_between(ledger, args.start, args.end, args.provider)]
    if args.provider and not made:
        known = {call.reservation.provider for call in calls_between(ledger, None, None, None)}
        if args.provider not in known:
            problem = f"the ledger has no calls to '{args.provider}'"
            raise InputError("--provider", problem, suggest(args.provider, known))
    # Pretend dollars are on no real provider's bill.
    real = [call for call in made if not call.reservation.simulated]
    result = reconcile(real or made, args.billed, args.tolerance, args.gap)

    rows = [["model", "calls", "tracked", "reported", "its tokens", "unknown, at most"]]
    for name, model in result.models.items():
        amounts = model.cost, model.reported, model.estimated, model.unknown
        rows.append([name, f"{model.calls:,}", *map(dollars, amounts)])
    print(tabulate(rows, "firstrow", disable_numparse=True), end="\n\n")
    billed = "" if args.billed is None else f", against {dollars(args.billed)} billed"
    print(f"Tracked {dollars(result.tracked)}{billed}.")
    for alarm in result.alarms:
        print(f"alarm: {alarm}")
    asked = {key: vars(args)[key] for key in ("start", "end", "provider", "tolerance", "gap")}
    history = JsonLines(ledger.root / "reconciliations.jsonl")
    _ = [*history.unread()]
    history.append("reconciliation", to_jsonable_python(asked) | asdict(result))
    return 1 if result.alarms else 0
