"""Planning and scoring a ledger of 500 challenges on three models for each step of scale."""

from pathlib import Path

import yaml

from routeaudit.collect.coding import runs
from routeaudit.collect.coding.experiment import CodingExperiment
from routeaudit.collect.coding.progress import CodingProgress
from routeaudit.config.study import Study
from routeaudit.files import HOME
from routeaudit.ledger.kinds import RUN
from routeaudit.llm.charge import Charge, totals
from routeaudit.tables.toy import toys

CHALLENGES = 500


def cases(folder: Path, scale: int) -> dict[str, list[str]]:
    specs = folder.resolve() / "specs"
    specs.mkdir()
    for number in range(CHALLENGES * scale):
        toy = toys()[number % len(toys())]
        toy.challenge.model_copy(update={"instance_id": f"{toy.id}-{number}"}).save(specs)
    study = yaml.safe_load((HOME / "config" / "toy.yaml").read_text())
    del study["stamp"], study["collect"]["judge"]
    for name in ("empty", "full"):
        study["collect"] |= {"challenges": str(specs), "ledger": str(folder.resolve() / name)}
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(study))
    fill(CodingExperiment.of(Study.load(folder / "full.yaml")))
    return {
        "collect, live dry run": ["run", "empty.yaml", "--live", "--dry-run"],
        "collect, plan": ["plan", "full.yaml"],
        "collect, score a ledger": ["run", "full.yaml", "routing"],
    }


def fill(experiment: CodingExperiment) -> None:
    """Made-up runs, each of which ended without a patch."""
    charge = Charge(0.01, "billed", 0.01, 0.01, input_tokens=9000, output_tokens=500)
    same = totals([charge])._asdict()
    same |= {"stop": "submitted", "patch": None, "steps": 1, "retries": 0, "seconds": 1}
    same |= {"latency": 1, "provider": "toy", "serving": "local", "simulated": True}
    same |= {"study": experiment.study, "mode": "full", "probability": 1}
    for state in CodingProgress(experiment).states:
        for cell in state.missing:
            run = runs.AgentRun(
                task=state.task, price=state.offer(cell).price, **cell._asdict(), **same
            )
            experiment.ledger.put(RUN, state.identity(cell), run.model_dump(mode="json"))
