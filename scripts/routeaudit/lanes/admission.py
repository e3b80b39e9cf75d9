"""Which listings can be collected for nothing, in what order, and how long that will take."""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from routeaudit.config.lanes import (
    DAY,
    MINUTE,
    Entitlement,
    FreeTier,
    Lanes,
    Limit,
    RateLimits,
    Workload,
)
from routeaudit.config.registry import Price
from routeaudit.tables.listings import Listing, cheapest


@dataclass(frozen=True)
class Candidate:
    """A listing, under the free tier declared for its provider, if there is one."""

    listing: Listing
    tier: FreeTier | None
    workload: Workload
    list_price: Price | None

    @property
    def listed_free(self) -> bool:
        price = self.listing.price
        return price is not None and not any(
            [price.list_price, price.cache_read, price.cache_write]
        )

    @property
    def entitlement(self) -> Entitlement | None:
        if not self.tier or not any(fnmatchcase(self.listing.id, p) for p in self.tier.models):
            return None
        if self.listed_free:
            return "catalogue"
        return "declaration" if self.tier.free_on_my_plan else None

    @property
    def limits(self) -> RateLimits:
        """Its own, the narrowest declaration first. No request can exceed the model's context."""
        known = {}
        if self.tier:
            own = self.tier.model_limits.get(self.listing.id, RateLimits())
            known = self.tier.limits.known | own.known
        context, declared = self.listing.context, known.get("request_tokens")
        if context and not (declared and declared.value <= context):
            source = f"the context in the catalogue {self.listing.catalogue}"
            known["request_tokens"] = Limit(value=context, source=source)
        return RateLimits(**known)

    @property
    def refusal(self) -> str | None:
        listing, needed = self.listing, self.workload.largest_request
        if not self.tier:
            return f"no free tier is declared for {listing.provider}"
        if not self.entitlement:
            return (
                "the declared free tier doesn't cover it" if self.listed_free else "it isn't free"
            )
        if not listing.available:
            return "the catalogue has it as retired or down"
        if self.workload.tool_calls and listing.tools is False:
            return "it doesn't call tools"
        for name, limit in [*self.limits.known.items(), *self.tier.account_limits.known.items()]:
            if "tokens" in name and limit.value < needed:
                return f"{name} is {limit.value:,}, and one request needs {needed:,}"
        return None

    @property
    def seconds(self) -> float:
        """To collect the workload, a request at a time, with the account to itself."""
        work = self.workload
        unhindered = work.tasks * work.requests_per_task * work.seconds_per_request
        shared = self.tier.account_limits if self.tier else RateLimits()
        return max(unhindered, _seconds_under(self.limits, work), _seconds_under(shared, work))

    @property
    def worth(self) -> float | None:
        """What the workload would cost on the cheapest paid listing, with no cache."""
        if not self.list_price:
            return None
        work = self.workload
        each = self.list_price.of(work.input_tokens, work.output_tokens)
        return float(work.tasks * work.requests_per_task * each)


def candidates(listings: list[Listing], settings: Lanes) -> list[Candidate]:
    """By priority: the model that would cost most to buy, and then its quickest lane."""
    prices = {model: quotes[0].price for model, quotes in cheapest(listings).items()}
    found = [
        Candidate(
            one, settings.providers.get(one.provider), settings.workload, prices.get(one.model)
        )
        for one in listings
    ]
    return sorted(found, key=lambda c: (-(c.worth or 0), c.seconds, c.listing.name))


def seconds_for_all(lanes: list[Candidate], tiers: Mapping[str, FreeTier]) -> float:
    """Lanes run side by side, except that those of one account share its limits."""
    shared = [
        sum(
            _seconds_under(tier.account_limits, lane.workload)
            for lane in lanes
            if lane.listing.provider == provider
        )
        for provider, tier in tiers.items()
    ]
    return max([*shared, *(lane.seconds for lane in lanes)], default=0)


def _seconds_under(limits: RateLimits, work: Workload) -> float:
    requests = work.tasks * work.requests_per_task
    tokens = requests * (work.input_tokens + work.output_tokens)
    windows = [
        (limits.requests_per_minute, requests * MINUTE),
        (limits.requests_per_day, requests * DAY),
        (limits.tokens_per_minute, tokens * MINUTE),
        (limits.tokens_per_day, tokens * DAY),
    ]
    return max((need / limit.value for limit, need in windows if limit), default=0)
