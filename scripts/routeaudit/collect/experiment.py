"""What a study asks to have collected, whatever its tasks are: on which models, in which mode."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from routeaudit.config.base import Settings
from routeaudit.config.collect import Collect
from routeaudit.config.lanes import Overlay
from routeaudit.config.registry import Offer, Registry
from routeaudit.config.routing import Routing
from routeaudit.config.study import Study
from routeaudit.errors import InputError, suggest
from routeaudit.files import digest, read_json, read_text
from routeaudit.ledger.store import Ledger

if TYPE_CHECKING:
    from routeaudit.collect.until_decided.pairing import Pairing


class Experiment(Settings):
    study: str
    seed: int
    settings: Collect
    registry: Registry
    models: list[str]
    """Cheapest first, without the lanes."""
    overlay: Overlay = Overlay()
    """The lanes that are named. `registry` has them too."""
    frontier: str
    routing: Routing | None = None
    """Only for `until_decided`."""

    @classmethod
    def of(cls, study: Study) -> Self:
        settings, registry = study.collect, study.known_models
        if settings is None:
            remedy = "Add `collect:` to its file."
            raise InputError(f"study '{study.study}'", "it collects nothing", remedy)
        served = [name for name, model in registry.models.items() if model.provider]
        overlay = Overlay()
        if settings.lanes:
            overlay = Overlay.load(settings.overlay).narrowed(settings.lanes, settings.overlay)
        registry = overlay.added_to(registry)
        names = [n for n in settings.models or study.models or served if n not in overlay.lanes]
        if settings.require_zero_cost:  # These are only read from the ledger.
            names = [name for name in study.models or served if name in served]
        if not (names or settings.lanes):
            remedy = "Add `registry:`, with a provider and a price for each model."
            raise InputError("collect", "there is no model to run", remedy)
        models = sorted({*names}, key=lambda name: (registry.offer(name).price.list_price, name))
        control = study.routing.control_model
        experiment = cls(
            study=study.study,
            seed=study.seed,
            settings=settings,
            registry=registry,
            models=models,
            overlay=overlay,
            frontier=control or (models or settings.lanes)[-1],
            routing=study.routing if settings.strategy else None,
        )
        if control and (settings.strategy or not study.outcomes):
            scored = experiment.names if settings.exploratory else models
            _refuse_unknown("routing.control_model", [control], scored, "model to collect")
        _refuse_unknown("collect.models", models, study.models or models, "model of the study")
        if settings.exploratory and study.models:
            _refuse_unknown("collect.lanes", settings.lanes, study.models, "model of the study")
        experiment._check()
        return experiment

    def _check(self) -> None:
        settings, named = self.settings, self.settings.cells
        _refuse_unknown(
            "collect.arms", settings.arms.default_only, [*self.registry.models], "model"
        )
        _refuse_unknown("collect.cells", [c.model for c in named], self.names, "model to collect")
        for cell in named:
            self.registry.offer(cell.model, cell.arm)
        if len({offer.provider.scripted for offer in [*self.offers, *self.lanes]}) > 1:
            remedy = "Keep the scripted ones in a study of their own."
            raise InputError("collect", "scripted and real models are mixed", remedy)
        if (pairing := self.pairing) and pairing.cascades and not pairing.rates:
            remedy = "Set `routing.verifier` to its error rates, with zeros if it is perfect."
            raise InputError("collect", f"{pairing.name} can't run without a verifier", remedy)
        if (
            pairing
            and pairing.cascades
            and settings.grader.judge
            and settings.grader.pass_at is None
        ):
            remedy = "Set `pass_at` under `collect.grader`."
            raise InputError("collect", f"{pairing.name} needs passes, and not scores", remedy)

    @cached_property
    def pairing(self) -> "Pairing | None":
        """What `until_decided` tests."""
        if not (self.routing and self.settings.strategy):
            return None
        from routeaudit.collect.until_decided.pairing import (
            Pairing,  # Slow, and other modes have none.
        )

        registry = self.registry.for_analysis()
        for name in self.settings.arms.default_only:
            registry.models[name].arms.clear()
        return Pairing.from_registry(
            self.settings.strategy, self.models, self.frontier, registry, self.routing
        )

    def sample(self, tasks: Sequence[str]) -> list[str]:
        """Of these, which come in the order to buy in: those that the settings ask for."""
        named = self.settings.cells
        if (listed := self.settings.tasks) is not None:
            names = {*(_read_ids(listed) if isinstance(listed, Path) else listed)}
            _refuse_unknown("collect.tasks", names, tasks, self.settings.noun)
            tasks = [task for task in tasks if task in names]
        if self.pairing:
            # The test needs a plain shuffle: taking turns puts small projects first.
            tasks = sorted(tasks, key=lambda task: digest([self.seed, "test", task]))
            seen = self.pairing.policy.has_seen(tasks)
            if not (tasks := [task for task, old in zip(tasks, seen, strict=True) if not old]):
                noun = self.settings.noun
                problem = f"the policy was learned on every {noun}, so none can confirm it"
                raise InputError("collect", problem, f"Add {noun}s that it hasn't seen.")
        tasks = tasks[: self.settings.sample_size]
        _refuse_unknown("collect.cells", [cell.task for cell in named], tasks, "task of the sample")
        return [*tasks]

    def offer(self, model: str, arm: str | None = None) -> Offer:
        if (model, arm) not in self._offers:
            self._offers[model, arm] = self.registry.offer(model, arm)
        return self._offers[model, arm]

    @cached_property
    def _offers(self) -> dict[tuple[str, str | None], Offer]:
        return {}

    @property
    def names(self) -> list[str]:
        return [*self.models, *self.overlay.lanes]

    @property
    def lanes(self) -> list[Offer]:
        return [self.registry.offer(name) for name in self.overlay.lanes]

    def may_buy(self, model: str) -> bool:
        return model in self.overlay.lanes or not self.settings.require_zero_cost

    def without_lanes(self) -> Self:
        """The study as it would be had it never named one."""
        settings = self.settings.model_copy(update={"require_zero_cost": False})
        return self.model_copy(update={"overlay": Overlay(), "settings": settings})

    @property
    def judge(self) -> Offer | None:
        return self.registry.offer(self.settings.judge) if self.settings.judge else None

    @property
    def offers(self) -> list[Offer]:
        """Every enabled model and judge, on its default arm."""
        used = [name for name in self.models if not self.pairing or name in self.pairing.models]
        judges = [judge.name for judge in self.scoring_judges]
        names = dict.fromkeys(filter(None, [*used, self.settings.judge, *judges]))
        return [self.registry.offer(name) for name in names if self.may_buy(name)]

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.settings.ledger)

    @property
    def scoring_judges(self) -> list[Offer]:
        """The grader's and the check's."""
        return [self.offer(scorer.judge) for scorer in self.settings.scorers if scorer.judge]

    @property
    def files(self) -> list[Path]:
        """Those that the settings name, beside the tasks themselves."""
        listed, saved = self.settings.tasks, self.routing.policies if self.routing else []
        return [*([listed] if isinstance(listed, Path) else []), *saved]


def _read_ids(path: Path) -> list[str]:
    text = read_text(path)
    ids = read_json(path) if text.lstrip().startswith("[") else text.split()
    if not ids:
        raise InputError(path, "this lists no task", "Write one id per line.")
    return [str(name) for name in ids]


def _refuse_unknown(where: str, names: Iterable[str], known: Sequence[str], noun: str) -> None:
    if unknown := sorted({*names} - {*known}):
        raise InputError(where, f"'{unknown[0]}' is no {noun}", suggest(unknown[0], known))
