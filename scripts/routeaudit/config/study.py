"""The study file."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import Field, NonNegativeInt, field_validator, model_validator

from routeaudit.config.base import Settings
from routeaudit.config.collect import Collect
from routeaudit.config.deliberate import Deliberate
from routeaudit.config.deliberation import Deliberation
from routeaudit.config.deployment import DeploymentAudit
from routeaudit.config.escalation import Escalation
from routeaudit.config.judges import Judges
from routeaudit.config.registry import Registry
from routeaudit.config.repricing import Repricing
from routeaudit.config.routing import Routing
from routeaudit.config.source import Sources
from routeaudit.config.spending import Spending
from routeaudit.config.stamp import Stamp
from routeaudit.words import listing

Part = Literal["routing", "escalation", "deliberation", "deployment"]


class Study(Settings):
    # Snakemake reads the file too, with this loader, which refuses more than the faster one.
    loader = yaml.SafeLoader

    study: str = Field(max_length=100, coerce_numbers_to_str=True)
    """Names `results/<study>/` and `figures/<study>/`. Default: the study file's name."""
    credit: str = ""
    """Whose data it is, and under which licence. The page shows it."""
    seed: NonNegativeInt = 0
    """Seeds every random draw."""
    simulate: list[Part] = []
    """Parts whose evidence is simulated, as in the demo."""
    skip: list[Part] = []
    """Parts to leave out, though there is evidence for them."""
    tasks: Sources = []
    """A table of task, text, group and difficulty, for the strategies that learn."""
    outcomes: Sources = []
    """Whether each model passed each task, and at what cost."""
    models: list[str] = []
    """The models to study. Default: all."""
    registry: Path | Registry = Registry()
    """Prices, reasoning arms and providers: a registry file, or the same keys written here."""
    routing: Routing = Routing()
    repricing: Repricing | None = None
    """What each strategy would cost at today's prices."""
    trajectories: Sources = []
    """Folders of mini-swe-agent runs, Harbor jobs, ATIF trajectories, or tables of steps."""
    escalation: Escalation = Escalation()
    traces: Sources = []
    """Deliberation traces, or flat tables of candidates."""
    deliberation: Deliberation = Deliberation()
    deployment: Sources = []
    """A running router's log, with a row per attempt."""
    deployment_audit: DeploymentAudit = DeploymentAudit()
    collect: Collect | None = None
    """Buys missing cells, and only with `--live`."""
    stamp: Stamp | None = None
    """Grades the working tree after each step of the collected runs."""
    deliberate: Deliberate | None = None
    """Buys deliberation traces, and only with `--live`."""
    judges: Judges | None = None
    """Buys verdicts on answers that can't be compared otherwise, and only with `--live`."""

    @classmethod
    def implied_by(cls, path: Path) -> dict[str, Any]:
        return {"study": folder_name(path.stem)}

    @model_validator(mode="before")
    @classmethod
    def _never_live(cls, given: Any) -> Any:
        if isinstance(given, dict) and "live" in given:
            raise ValueError("a file can't allow spending. Remove `live`, and run with --live.")
        return given

    @field_validator("registry", mode="plain", json_schema_input_type=Path | Registry)
    @classmethod
    def _path_or_inline(cls, given: Any) -> Path | Registry:
        """Trying both would report the wrong one's faults."""
        return Path(given) if isinstance(given, str | Path) else Registry.model_validate(given)

    @field_validator("study")
    @classmethod
    def _names_a_folder(cls, name: str) -> str:
        if not name or name != folder_name(name):
            raise ValueError(f"'{name}' can't name a folder. Try '{folder_name(name)}'.")
        return name

    @model_validator(mode="after")
    def _has_evidence(self) -> Self:
        if not self.parts:
            raise ValueError("the study has no evidence. Add `outcomes:` with a table's path.")
        for path in self.routing.policies:
            if path.resolve().is_relative_to(self.results.resolve()):
                raise ValueError(f"this run would overwrite {path}. Copy it elsewhere first.")
        if self.stamp and not self.challenges:
            raise ValueError("`stamp` replays coding runs. Collect `challenges`, or remove it.")
        signal = self.collect and self.collect.check and self.collect.check.signal
        if signal and signal not in self.routing.signals:
            raise ValueError(f"nothing reads the check's signal. Add {signal} to routing.signals.")
        if mixed := [part for part in self.simulate if self._evidence[part]]:
            raise ValueError(f"{mixed[0]} has real evidence too. Take it out of `simulate`.")
        return self

    @property
    def challenges(self) -> Path | None:
        return self.collect.challenges if self.collect else None

    @property
    def paying_stages(self) -> list[Spending]:
        """Judges come last, with the spending settings that they take from another stage."""
        judges = self.judges and self.judges.following(self.deliberate or self.collect)
        return [stage for stage in (self.collect, self.deliberate, judges) if stage]

    @property
    def _evidence(self) -> dict[Part, object]:
        return {
            "routing": self.outcomes or self.collect,
            "escalation": self.trajectories or self.challenges,
            "deliberation": self.traces or self.deliberate,
            "deployment": self.deployment,
        }

    @property
    def parts(self) -> list[Part]:
        """The parts for which there is evidence, in the order of the report."""
        given = [part for part, found in self._evidence.items() if found or part in self.simulate]
        return [part for part in given if part not in self.skip]

    def data_of(self, part: Part) -> str:
        """What a part's evidence is, for its readers."""
        if part in self.simulate:
            return "Simulated by routeaudit."
        sources, bought = {
            "routing": (self.outcomes + self.tasks, self.collect),
            "escalation": (self.trajectories, self.challenges),
            "deliberation": (self.traces, self.deliberate),
            "deployment": (self.deployment, None),
        }[part]
        # A page is passed around, so it shows no more of a full path than the name.
        paths = (source.location for source in sources)
        names = [path.name if path.is_absolute() else path.as_posix() for path in paths]
        names += ["the runs that this study bought"] * bool(bought)
        return f"From {listing(dict.fromkeys(names))}."

    @cached_property
    def known_models(self) -> Registry:
        return Registry.load(self.registry) if isinstance(self.registry, Path) else self.registry

    @property
    def results(self) -> Path:
        return Path("results", self.study)

    @property
    def prices(self) -> Path:
        """The list prices that were looked up for it, which can't be rebuilt."""
        return Path("prices", f"{self.study}.json")

    @property
    def figures(self) -> Path:
        return Path("figures", self.study)


def folder_name(name: str) -> str:
    """The name, kept to what is safe in a path and in a Snakemake pattern."""
    safe = "".join(letter if letter.isalnum() or letter in "._- " else "_" for letter in name)
    return safe.strip(". ")[:100] or "study"
