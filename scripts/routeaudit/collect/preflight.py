"""One small real call to each model, so that a bad key or server stops a run before it begins."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from routeaudit.collect.client import Client
from routeaudit.config.registry import Offer
from routeaudit.documents import at
from routeaudit.files import Json
from routeaudit.ledger.budget import new_id
from routeaudit.ledger.journal import Forecast
from routeaudit.llm.faults import Halt, LanePaused, ProviderFault
from routeaudit.llm.reply import Reply
from routeaudit.llm.serving import shifts_context

PROBE = [{"role": "user", "content": "Reply with OK."}]
# OpenAI refuses to answer in JSON unless the prompt names it.
JSON_PROBE = [{"role": "user", "content": "Reply with {} in JSON."}]
TOOL_PROBE = [{"role": "user", "content": "Call the bash tool with the command `echo OK`."}]


def check(
    client: Client,
    offers: Sequence[Offer],
    prompt_budget: int = 0,
    fields: Callable[[Offer], Json] = lambda offer: {},
) -> None:
    """Raises Halt, or BudgetStop. `fields` gives what the real requests will add."""
    for offer in offers:  # All that is free comes before anything that is paid for.
        _check_serving(client, offer, prompt_budget)
    terms = client.providers.terms
    worst = [terms(o).worst_case(o.request | fields(o) | {"messages": PROBE}) for o in offers]
    client.budget.require(Forecast(max(worst, default=0), measured=True))
    for offer in offers:
        wants_json = at(offer.request, "response_format", "type") == "json_object"
        _try(client, offer, JSON_PROBE if wants_json else PROBE, fields(offer))


def probe_lane(client: Client, offer: Offer, fields: Json) -> None:
    """Free tiers often list tools that they don't serve, so a lane must really call one."""
    with suppress(LanePaused):  # It stays paused for the whole run, so none is used unprobed.
        if not offer.model.tool_calls:
            _try(client, offer, PROBE, fields)
        elif not any(_calls_bash(_try(client, offer, TOOL_PROBE, fields)) for _ in range(2)):
            remedy = "Set `tool_calls: false` for it in the overlay, or leave it out."
            raise Halt(f"lane '{offer.name}'", "it was asked twice, and called no tool", remedy)


def _calls_bash(reply: Reply) -> bool:
    function = at(reply.message, "tool_calls", 0, "function")
    return at(function, "name") == "bash" and "echo" in str(at(function, "arguments"))


def _try(client: Client, offer: Offer, messages: list[Json], fields: Json) -> Reply:
    identity = {"preflight": new_id(), "model": offer.identity}
    try:
        with client.purchase("preflight", identity) as purchase:
            return purchase.ask(offer, messages, **fields)
    except ProviderFault as fault:
        remedy = "Check its id, its settings and its provider's `base_url` and `api`."
        raise Halt(f"model '{offer.name}'", f"a trial call failed: {fault}", remedy) from None


def _check_serving(client: Client, offer: Offer, prompt_budget: int) -> None:
    endpoint, reply = client.endpoint(offer), offer.request["max_tokens"]
    if endpoint.llama_context and shifts_context(endpoint.url):
        problem = "context shift is on, which drops the start of a long conversation unseen"
        raise Halt(endpoint.where, problem, "Restart llama-server with --no-context-shift.")
    context = endpoint.llama_context or offer.model.context
    if context and context < prompt_budget + reply:
        problem = (
            f"a context of {context:,} tokens can't hold a prompt of {prompt_budget:,} "
            f"and a reply of {reply:,}"
        )
        remedy = "Give each slot more context, or lower `max_tokens` or `prompt_budget`."
        raise Halt(f"model '{offer.name}'", problem, remedy)
