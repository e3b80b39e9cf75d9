"""Write a study file to start from."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from routeaudit.errors import InputError

TEMPLATE = """\
# Build with: routeaudit run {name}
outcomes: {outcomes}  # a row per attempt: task, model, passed, cost, and any answer
# tasks: tasks.csv       # task, text, segment, group: adds the strategies that read the task
# registry: models.yaml  # prices and reasoning arms
# models: [small, large] # default: all

routing:
  # margin: 0.02         # how far under your best model still matches it; at most 0.05 unless set
  # control_model: large # default: the most capable model
  # verifier: {{false_accept: 7/19, false_reject: 5/83}}  # your check's errors, as you counted them
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", type=Path, nargs="?", default=Path("study.yaml"))
    parser.add_argument("--outcomes", default="outcomes.csv", help="your table of outcomes")


def main(args: Namespace) -> int:
    path = args.study if args.study.suffix else args.study / "study.yaml"
    if path.exists():
        raise InputError(path, "this file exists", "Name another, or remove it first.")
    path.parent.mkdir(parents=True, exist_ok=True)
    outcomes = json.dumps(args.outcomes, ensure_ascii=False)
    path.write_text(TEMPLATE.format(name=path, outcomes=outcomes), encoding="utf-8")
    print(f"Wrote {path}. Point `outcomes` at your table, then: routeaudit run {path}")
    return 0
