"""The model registry: who serves each model, at what price, with which reasoning arms."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from routeaudit.config.base import Settings
from routeaudit.errors import InputError, suggest

_KEY_FIELDS = "api_key apikey authorization headers extra_headers".split()
# The client sets these, or they would lift the bound on what a call can cost.
_OWN_FIELDS = (
    "model models messages input tools stream background n best_of max_completion_tokens "
    "max_output_tokens n_predict previous_response_id conversation"
).split()

Api = Literal["chat", "responses", "messages"]


class LongPrompts(Settings):
    """The prices of a whole call whose prompt is long. The cache's rise with the input's."""

    above: PositiveInt
    """The most tokens of a prompt at the usual prices."""
    input: NonNegativeFloat
    """For the prompt."""
    output: NonNegativeFloat
    """For the reply."""


class Price(Settings):
    """List prices, in USD per million tokens."""

    input: NonNegativeFloat
    """For the prompt."""
    output: NonNegativeFloat
    """For the reply, reasoning included."""
    cache_read: NonNegativeFloat | None = None
    """For input that the provider had cached. Unset: as published, or the input price."""
    cache_write: NonNegativeFloat | None = None
    """For input that the provider writes to its cache. Unset: likewise."""
    long: LongPrompts | None = Field(None, exclude_if=lambda given: given is None)
    """Where long prompts cost more. Unset: as published."""
    as_of: date | None = None
    """When these prices held."""

    @property
    def list_price(self) -> float:
        return self.input + self.output

    def for_prompt(self, tokens: int) -> "Price":
        """The prices of one call with a prompt of this length."""
        if not self.long or tokens <= self.long.above:
            return self
        rise = self.long.input / (self.input or 1)
        cache = {"cache_read": self.cache_read, "cache_write": self.cache_write}
        rates = {name: rate and rate * rise for name, rate in cache.items()}
        return self.model_copy(
            update=rates | {"input": self.long.input, "output": self.long.output}
        )

    def of(self, input_tokens: Any, output_tokens: Any, cached: Any = 0, written: Any = 0) -> Any:
        """USD for token counts, as numbers or columns. Cached and written are part of the input."""
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        fresh = input_tokens - cached - written
        inputs = fresh * self.input + cached * read + written * write
        return (inputs + output_tokens * self.output) / 1e6


class Provider(Settings):
    """An endpoint that serves models."""

    base_url: str | None = None
    """The address before `/chat/completions`, `/responses` or `/messages`."""
    api: Api | None = None
    """Default: `chat`, but Anthropic gets `messages`, and OpenAI's reasoning models `responses`."""
    api_key_env: str | None = None
    """The environment variable that holds the key."""
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    """What its chat completions call the limit on a reply."""
    scripted: bool = False
    """Its replies are simulated. With no `base_url`, each job serves them itself, on loopback."""

    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        # The value may be a key pasted by mistake, so the message doesn't repeat it.
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError(
                "api_key_env isn't a variable's name. Give one in capitals, never the key itself."
            )
        return name

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if self.scripted and self.base_url is None:
            return self
        url = urlsplit(self.base_url or "")
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError("a provider needs a base_url. Start it with https:// or http://.")
        if url.username or url.password or url.query:
            raise ValueError("base_url has a login or a query. Name the key in `api_key_env`.")
        return self


def _is_safe_to_send(fields: dict[str, Any]) -> dict[str, Any]:
    for name in fields:
        if name.lower() in _KEY_FIELDS:
            raise ValueError(f"'{name}' would go on record. Name the key in `api_key_env`.")
        if name in _OWN_FIELDS:
            raise ValueError(f"a request can't set '{name}'. Remove it.")
    limit = fields.get("max_tokens", 1)
    if type(limit) is not int or limit < 1:
        raise ValueError("max_tokens bounds what a call can cost. Give a whole number above 0.")
    return fields


RequestFields = Annotated[dict[str, JsonValue], AfterValidator(_is_safe_to_send)]


class Model(Settings):
    provider: str | None = None
    """A name under `providers`. Needed only to collect."""
    id: str | None = None
    """The provider's name for the model. Default: its name here."""
    version: str | None = Field(None, coerce_numbers_to_str=True)
    """Change it when the model behind an id changes: its cells then go stale."""
    price: Price | None = None
    """Needed to collect. A model with no price is refused."""
    max_tokens: PositiveInt = 16384
    """The longest reply, reasoning included. An arm may set its own."""
    max_reasoning_tokens: NonNegativeInt | None = None
    """The most reasoning that `max_tokens` doesn't bound. Default: 131,072 where any escapes it."""
    cache: bool = True
    """Whether to mark what Claude is to cache. Other models cache unasked."""
    context: PositiveInt | None = None
    """The tokens that a local server holds, to check replies against. llama.cpp tells its own."""
    tool_calls: bool = True
    """Whether the agent's commands come as tool calls. If not, they come in a fenced block."""
    request: RequestFields = {}
    """Fields added to every request, such as `temperature`."""
    arms: dict[str, RequestFields] = {}
    """Reasoning arms, least effort first, each with what it adds to a request."""
    default_arm: str | None = None
    """The arm that strategies use. Needed to collect. Otherwise: the most measured one."""

    @field_validator("version", mode="before")
    @classmethod
    def _may_be_a_date(cls, version: Any) -> Any:
        return version.isoformat() if isinstance(version, date) else version

    @model_validator(mode="after")
    def _knows_its_default_arm(self) -> Self:
        if self.arms and self.default_arm and self.default_arm not in self.arms:
            raise ValueError(f"no arm '{self.default_arm}'. {suggest(self.default_arm, self.arms)}")
        return self


@dataclass(frozen=True)
class Offer:
    """One arm of a model that can be bought: it has a provider and a price."""

    name: str
    arm: str | None
    model: Model
    provider: Provider
    price: Price

    @property
    def request(self) -> dict[str, Any]:
        """What every request to it says, beside the messages."""
        model = self.model
        own = {"model": model.id or self.name, "max_tokens": model.max_tokens}
        return own | model.request | model.arms.get(self.arm or "", {})

    @property
    def identity(self) -> dict[str, Any]:
        """What decides its replies. Its price and its address don't."""
        return {
            "name": self.name,
            "version": self.model.version,
            "request": self.request,
            "scripted": self.provider.scripted,
        }


class Registry(Settings):
    providers: dict[str, Provider] = {}
    """Endpoints, by a name of your choice."""
    models: dict[str, Model] = {}
    """Models, by the name that the report uses."""

    def price(self, model: str) -> Price | None:
        return self.models[model].price if model in self.models else None

    def offer(self, name: str, arm: str | None = None) -> Offer:
        """A model on an arm, by default its default one. Refused where it can't be metered."""
        if name not in self.models:
            remedy = suggest(name, self.models) if self.models else "Add `registry:` to the study."
            raise InputError("registry", f"there is no model '{name}'", remedy)
        model, where = self.models[name], f"registry, model '{name}'"
        if model.provider not in self.providers:
            raise InputError(where, "it has no known provider", "Name one of `providers:`.")
        if model.price is None:
            remedy = "Add `price: {input: …, output: …}`, with zeros only if it is free."
            raise InputError(where, "it has no price, so no budget could hold it", remedy)
        if model.arms and not model.default_arm:
            raise InputError(where, "it has arms but no default", "Add `default_arm:`.")
        if arm not in (None, model.default_arm, *model.arms):
            raise InputError(where, f"it has no arm '{arm}'", "Add it under `arms:`.")
        provider = self.providers[model.provider]
        return Offer(name, arm or model.default_arm, model, provider, model.price)

    def for_analysis(self) -> "Registry":
        """Only prices and arm names, so that moving an endpoint rebuilds nothing."""
        return Registry(
            models={
                name: Model(
                    price=m.price, arms={arm: {} for arm in m.arms}, default_arm=m.default_arm
                )
                for name, m in self.models.items()
            }
        )
