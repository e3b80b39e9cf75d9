"""The settings of `routeaudit lanes`, and the overlay registry that it writes."""

from datetime import date
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from routeaudit.config.base import Settings
from routeaudit.config.registry import Price, Provider, Registry
from routeaudit.errors import InputError, suggest

Catalogue = Literal["openrouter", "requesty", "huggingface", "models_dev"]
Entitlement = Literal["catalogue", "declaration"]
MINUTE, DAY = 60, 86_400


class Limit(Settings):
    value: PositiveInt
    """The most that is allowed."""
    source: str = Field(min_length=1)
    """Where the number comes from, such as the address of a page."""
    as_of: date | None = None
    """When it was read there."""

    def describe(self, name: str) -> str:
        dated = f", {self.as_of}" if self.as_of else ""
        return f"{name} is {self.value:,} (source: {self.source}{dated})"


class RateLimits(Settings):
    """An unset limit is unknown."""

    requests_per_minute: Limit | None = None
    """Requests in any minute."""
    requests_per_day: Limit | None = None
    """Requests in a day."""
    tokens_per_minute: Limit | None = None
    """Input and output tokens in any minute."""
    tokens_per_day: Limit | None = None
    """Input and output tokens in a day."""
    request_tokens: Limit | None = None
    """The largest single request."""

    @property
    def known(self) -> dict[str, Limit]:
        return {name: limit for name, limit in self if limit}


class FreeTier(Provider):
    """A provider that you declare to serve models for nothing through its API."""

    models: list[str] = ["*"]
    """Patterns of the ids that the free tier covers."""
    free_on_my_plan: bool = False
    """Your plan waives the listed price of those models. If not, they must be listed at $0."""
    account_limits: RateLimits = RateLimits()
    """Shared by all of the provider's lanes."""
    limits: RateLimits = RateLimits()
    """For each lane on its own."""
    model_limits: dict[str, RateLimits] = {}
    """By model id, where they differ from `limits`."""


class Workload(Settings):
    """What one lane is to collect. The defaults suit a coding agent on a small sample."""

    tasks: PositiveInt = 20
    """How many tasks each lane gets."""
    requests_per_task: PositiveInt = 40
    """Of a mean task."""
    input_tokens: PositiveInt = 12_000
    """Of a mean request."""
    output_tokens: PositiveInt = 400
    """Of a mean reply."""
    largest_request: PositiveInt = 32_000
    """In tokens, with its reply. A lane that can't take it is refused."""
    seconds_per_request: PositiveFloat = 10
    """How long a mean reply takes."""
    tool_calls: bool = True
    """Whether a lane must support them."""


def _openrouter_limit(value: int) -> Limit:
    return Limit(value=value, source="https://openrouter.ai/docs/api-reference/limits")


class Lanes(Settings):
    catalogues: dict[Catalogue, str] = Field(
        {
            "openrouter": "https://openrouter.ai/api/v1/models",
            "requesty": "https://router.requesty.ai/v1/models",
            "huggingface": "https://router.huggingface.co/v1/models",
            "models_dev": "https://models.dev/api.json",
        },
        min_length=1,
    )
    """Each one's URL, or a saved copy's path. Only those named here are read."""
    providers: dict[str, FreeTier] = {
        "openrouter": FreeTier(
            base_url="https://openrouter.ai/api/v1",
            api_key_env="OPENROUTER_API_KEY",
            models=["*:free"],
            account_limits=RateLimits(
                requests_per_minute=_openrouter_limit(20), requests_per_day=_openrouter_limit(50)
            ),
        )
    }
    """The declared free tiers: `openrouter`, `requesty`, `huggingface`, or an id in models.dev."""
    workload: Workload = Workload()
    """What admission, worth and duration are judged on."""
    registry: Path | None = None
    """Your own registry. A lane that serves one of its models is a duplicate."""
    proposal: Path = Path("lanes-proposal.yaml")
    """Where a scan leaves its result for review."""
    overlay: Path = Path("overlay.yaml")
    """The overlay registry, which only `apply` writes."""


class Lane(Settings):
    """One model on one provider's free tier."""

    model: str
    """The name that the model has whoever serves it."""
    catalogue: Catalogue
    """Where it was found."""
    entitlement: Entitlement
    """Who says that it is free. What it was seen to bill is for the ledger to say."""
    limits: RateLimits = RateLimits()
    """Its own, beside those of its account."""
    tools_listed: bool = False
    """Whether the catalogue says that it calls tools."""
    list_price: Price | None = None
    """The cheapest paid listing of the same model."""
    priority: PositiveInt | None = None
    """1 is collected first. A duplicate or a withdrawn lane has none."""
    duplicate_of: str | None = None
    """Another name for the same model. Only concordance collects both."""
    withdrawn: str | None = None
    """Why it is no longer scheduled."""
    withdrawn_on: date | None = None
    """The date of the scan that withdrew it."""


class Overlay(Registry):
    """A registry of free lanes, kept apart so that none enters a study unless it is named."""

    format: Literal[1] = 1
    """The version of this file's format."""
    scanned: date | None = None
    """The date of the scan that was applied last."""
    accounts: dict[str, RateLimits] = {}
    """By provider, the limits that all of its lanes share."""
    lanes: dict[str, Lane] = {}
    """By the names in `models`."""

    @model_validator(mode="after")
    def _holds_only_lanes(self) -> Self:
        for name in sorted(self.models.keys() ^ self.lanes.keys()):
            raise ValueError(f"'{name}' needs both entries. List it under `models` and `lanes`.")
        return self

    @property
    def scheduled(self) -> list[str]:
        """The lanes to collect, in order."""
        ranks = {n: lane.priority for n, lane in self.lanes.items() if lane.priority}
        return [n for n in sorted(ranks, key=ranks.__getitem__) if not self.lanes[n].withdrawn]

    def narrowed(self, names: list[str], where: Path) -> "Overlay":
        """Just these lanes, in this order."""
        for name in names:
            if name not in self.lanes:
                raise InputError(where, f"there is no lane '{name}'", suggest(name, self.lanes))
            if any(self.offer(name).price.model_dump(exclude={"as_of"}).values()):
                raise InputError(where, f"lane '{name}' has a price", "Move it to your registry.")
        used = {str(self.models[name].provider) for name in names}
        return Overlay(
            providers={name: self.providers[name] for name in sorted(used)},
            accounts={name: limits for name, limits in self.accounts.items() if name in used},
            models={name: self.models[name] for name in names},
            lanes={name: self.lanes[name] for name in names},
        )

    def added_to(self, own: Registry) -> Registry:
        """A lane's context is its tightest limit on tokens, and a free tier keeps its own key."""
        for name in sorted(self.lanes.keys() & own.models.keys()):
            raise InputError("registry", f"'{name}' is also a lane's name", "Rename your model.")
        providers, models = dict(own.providers), dict(own.models)
        for name, model in self.models.items():
            provider, tier = str(model.provider), self.providers[str(model.provider)]
            if providers.setdefault(provider, tier) != tier:
                providers[provider := f"{provider} (free)"] = tier
            sizes = [model.context, *(limit.value for _, limit in self._on_tokens(name))]
            context = min(filter(None, sizes), default=None)
            models[name] = model.model_copy(update={"provider": provider, "context": context})
        return Registry(providers=providers, models=models)

    def too_small(self, lane: str, tokens: int) -> str | None:
        """A limit of the lane or its account that one request of this size would break."""
        broken = (limit.describe(n) for n, limit in self._on_tokens(lane) if limit.value < tokens)
        return next(broken, None)

    def _on_tokens(self, lane: str) -> list[tuple[str, Limit]]:
        shared = self.accounts.get(str(self.models[lane].provider), RateLimits())
        limits = [*self.lanes[lane].limits.known.items(), *shared.known.items()]
        return [(name, limit) for name, limit in limits if "tokens" in name]
