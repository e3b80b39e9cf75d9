"""Scan providers' catalogues, with no key, for free lanes and for today's prices."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from datetime import date
from pathlib import Path

from routeaudit.config.lanes import Lanes
from routeaudit.config.registry import Registry
from routeaudit.errors import InputError
from routeaudit.lanes.admission import candidates
from routeaudit.lanes.merge import merge
from routeaudit.lanes.proposal import Proposal, apply, as_yaml, current_overlay, fingerprint, save
from routeaudit.lanes.review import review
from routeaudit.readers.catalogues import Scan, scan
from routeaudit.tables.listings import PriceSheet, cheapest
from routeaudit.words import count

USUAL_SETTINGS = Path("lanes.yaml")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "step",
        nargs="?",
        default="scan",
        choices=["scan", "apply", "prices"],
        help="scan (default): propose lanes; apply: write the overlay; prices: write a price sheet",
    )
    parser.add_argument("code", nargs="?", help="for apply: the code that the scan printed")
    parser.add_argument("--settings", type=Path, help=f"default: {USUAL_SETTINGS}, if it exists")
    parser.add_argument("--all", action="store_true", help="for scan: show paid listings too")
    parser.add_argument("--output", type=Path, help="for prices (default: prices-DATE.json)")


def main(args: Namespace) -> int:
    """Exits 1 where a catalogue couldn't be read."""
    path = args.settings or USUAL_SETTINGS
    settings = Lanes.load(path) if args.settings or path.exists() else Lanes()
    if (args.step == "apply") != bool(args.code):
        remedy = "Run `routeaudit lanes`: it prints the command that applies its proposal."
        raise InputError("lanes", "apply takes a proposal's code, and no other step does", remedy)
    if args.step == "apply":
        lanes = count(len(apply(settings, args.code).scheduled), "lane")
        print(f"Wrote {settings.overlay}, with {lanes} to collect.")
        return 0
    if args.step == "prices":
        return _write_prices(settings, args.output or Path(f"prices-{date.today()}.json"))
    return _propose(settings, args)


def _scan(settings: Lanes) -> Scan:
    result = scan(settings.catalogues)
    for catalogue, reason in result.failures.items():
        print(f"warning: the catalogue {catalogue} {reason}.", file=sys.stderr)
    if result.unreadable:
        entries = count(result.unreadable, "entry", "entries")
        print(f"warning: left out {entries} that can't be read.", file=sys.stderr)
    if not result.listings:
        print("error: no catalogue could be read, so nothing was written.", file=sys.stderr)
    return result


def _propose(settings: Lanes, args: Namespace) -> int:
    current = current_overlay(settings)
    own = Registry.load(settings.registry) if settings.registry else Registry()
    if not (result := _scan(settings)).listings:
        return 1
    found = candidates(result.listings, settings)
    overlay = merge(current, found, settings, own)
    proposal = Proposal(scanned=date.today(), replaces=fingerprint(current), overlay=overlay)
    save(settings.proposal, as_yaml(proposal))
    print(review(found, current, overlay, settings, args.all))
    if fingerprint(overlay) == proposal.replaces:
        print(f"There is nothing to change in {settings.overlay}.")
    else:
        options = ["--settings", str(args.settings)] if args.settings else []
        command = shlex.join(["routeaudit", "lanes", "apply", proposal.code, *options])
        print(f"Review {settings.proposal}. Then, to write {settings.overlay}: {command}")
    return int(bool(result.failures))


def _write_prices(settings: Lanes, path: Path) -> int:
    if path.exists():
        remedy = "A study may rest on it: name another with --output, or remove it."
        raise InputError(path, "this sheet exists", remedy)
    if not (result := _scan(settings)).listings:
        return 1
    models = cheapest(result.listings)
    sheet = PriceSheet(date=date.today(), failures=result.failures, models=models)
    save(path, sheet.model_dump_json(indent=1, exclude_none=True))
    print(f"Priced {count(len(models), 'model')}. In a study: repricing: {{sheet: {path}}}")
    return int(bool(result.failures))
