"""The calls that buy one thing, such as a cell or a label, and their tape.

Every reply goes on the tape as it came, before anything reads it. Asked the same things again,
after a crash or a budget stop, a purchase plays its tape and pays only from where that ends.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

import tenacity

from routeaudit.collect.lane_gate import LaneGate
from routeaudit.config.registry import Offer, Price
from routeaudit.config.spending import Spending
from routeaudit.files import Json, digest
from routeaudit.ledger.budget import Budget
from routeaudit.ledger.lines import JsonLines
from routeaudit.llm.endpoint import Endpoint, Response, TimedOut, Unsent
from routeaudit.llm.faults import Halt, Overdue, ProviderFault, Transient
from routeaudit.llm.reply import WORST_CASE, Reply, charge_for, first_choice, most_input, worst_case
from routeaudit.llm.serving import truncation
from routeaudit.words import dollars

_BACK_OFF = tenacity.wait_exponential_jitter(initial=1, max=60)


class Purchase:
    """Made by `Client.purchase`, for one thread."""

    def __init__(
        self,
        about: Json,
        budget: Budget,
        settings: Spending,
        reach: Callable[[Offer], Endpoint],
        gate: LaneGate,
    ) -> None:
        self._about, self._budget, self._settings, self._reach = about, budget, settings, reach
        self._gate = gate
        self._tape = JsonLines(budget.ledger.tape(about["purchase"]))
        self._unplayed: dict[str, deque[Json]] = defaultdict(deque)
        for entry in self._tape.unread():
            self._unplayed[entry["request"]].append(entry)
        self._last_prompt: tuple[str, list[Json], Json] = ("", [], {})

    def ask(
        self, offer: Offer, messages: list[Json], *, patience: float = math.inf, **fields: Any
    ) -> Reply:
        """One chat completion. `fields` go in the request, and `patience` is in seconds.

        Raises BudgetStop, LanePaused, Halt or a ProviderFault. Asking twice gives two samples.
        """
        request = offer.request | fields | {"messages": messages}
        name = digest([offer.identity, request])
        charges: list[Json] = []
        while self._unplayed[name]:
            entry = self._unplayed[name].popleft()
            charges.append(self._settle(entry))
            if (choice := _usable(entry, charges[-1])) and not self._cut(entry, charges, messages):
                return self._reply(entry, choice, charges, messages, replayed=True)

        def attempt() -> Reply:
            endpoint = self._reach(offer)
            with self._gate.turn(offer, self._most_tokens(offer, request)) as observe:
                entry, response = self._send(endpoint, offer, request, name, patience)
                charges.append(self._settle(entry))
                observe(charges[-1])
            _check_price(offer, charges[-1], entry["worst"])
            if not (choice := _usable(entry, charges[-1])):
                raise endpoint.fault(response)
            if sign := self._cut(entry, charges, messages):
                remedy = "Give it a larger context, with context shift off, then run again."
                raise Halt(endpoint.where, f"the server is dropping tokens: {sign}", remedy)
            return self._reply(entry, choice, charges, messages, replayed=False)

        try:
            return tenacity.Retrying(
                retry=tenacity.retry_if_exception_type(Transient),
                stop=tenacity.stop_after_attempt(self._settings.retries + 1),
                wait=_wait,
                reraise=True,
            )(attempt)
        except Halt as halt:
            raise self._budget.halt(halt) from None
        except ProviderFault as fault:
            if charges and charges[-1].get("status") == HTTPStatus.TOO_MANY_REQUESTS:
                self._gate.pause(offer, f"its provider said {fault}")
            raise

    def keep(self, name: str, value: Json) -> Json:
        """The value first seen at this point. Prompts built from it are the same on a replay."""
        if self._unplayed[name]:
            return dict(self._unplayed[name].popleft()["value"])
        self._record("value", {"request": name, "value": value})
        return value

    def _send(
        self, endpoint: Endpoint, offer: Offer, request: Json, name: str, patience: float
    ) -> tuple[Json, Response]:
        context = endpoint.llama_context or offer.model.context
        price = offer.price.model_dump(mode="json", exclude_none=True)
        seller = {"model": offer.name, "provider": offer.model.provider, "price": price}
        about = self._about | seller | {"simulated": offer.provider.scripted}
        call = self._budget.reserve(worst_case(request, offer.price), about)
        try:
            response = endpoint.post(request, min(patience, self._settings.request_timeout))
        except Unsent:
            self._budget.charge(call["call"], {"cost": 0.0, "basis": "refused"})
            raise
        except BaseException as error:
            self._budget.charge(call["call"], {"cost": call["worst"], "basis": WORST_CASE})
            if isinstance(error, TimedOut) and patience < self._settings.request_timeout:
                raise Overdue(str(error)) from None
            raise
        entry = {"request": name, "call": call["call"], "worst": call["worst"], **seller}
        entry |= {"local": endpoint.local, "context": context, "seconds": response.seconds}
        entry |= {"status": response.status, "body": response.body}
        self._record("reply", entry)
        return entry, response

    def _record(self, event: str, entry: Json) -> None:
        self._tape.append(event, entry)
        deque(self._tape.unread(), maxlen=0)

    def _settle(self, entry: Json) -> Json:
        charge = charge_for(entry["status"], entry["body"], Price(**entry["price"]), entry["worst"])
        self._budget.charge(entry["call"], charge)
        return charge | {key: entry[key] for key in ("call", "provider", "price", "local")}

    def _cut(self, entry: Json, charges: list[Json], messages: list[Json]) -> str | None:
        if entry["local"]:
            _, before = self._continued(entry["model"], messages)
            return truncation(messages, charges[-1], entry["context"], before)
        return None

    def _continued(self, model: str, messages: list[Json]) -> tuple[list[Json], Json]:
        """The new messages, and the charge of the last prompt if these continue it."""
        last, earlier, charge = self._last_prompt
        grew = len(messages) > len(earlier) and messages[: len(earlier)] == earlier
        return (messages[len(earlier) :], charge) if grew and last == model else (messages, {})

    def _most_tokens(self, offer: Offer, request: Json) -> int:
        """With its reply. What the provider has counted already needs no bound."""
        new, before = self._continued(offer.name, request["messages"])
        added = most_input(request | {"messages": new})
        return int(before.get("input_tokens", 0) + added + request["max_tokens"])

    def _reply(
        self, entry: Json, choice: Json, charges: list[Json], messages: list[Json], replayed: bool
    ) -> Reply:
        self._last_prompt = (entry["model"], [*messages], charges[-1])
        reason = choice.get("finish_reason")
        return Reply(choice["message"], reason, entry["seconds"], charges, replayed)


def _usable(entry: Json, charge: Json) -> Json | None:
    """A reply without token counts has no known cost, so no result may rest on it."""
    metered = entry["status"] < 300 and "input_tokens" in charge
    if not (metered and (choice := first_choice(entry["body"]))):
        return None
    # A reply of no tokens, for no stated reason, is the provider's glitch and not the model's word.
    said = any(choice["message"].get(part) for part in ("content", "tool_calls"))
    stated = choice.get("finish_reason") in ("length", "content_filter")
    return choice if said or stated or charge["output_tokens"] else None


def _check_price(offer: Offer, charge: Json, worst: float) -> None:
    if charge["cost"] > worst:
        problem = f"a call cost {dollars(charge['cost'])}, past its worst case of {dollars(worst)}"
        remedy = "Correct its price, and check that the provider honours `max_tokens_field`."
        raise Halt(f"registry, model '{offer.name}'", problem, remedy)


def _wait(state: tenacity.RetryCallState) -> float:
    fault = state.outcome.exception() if state.outcome else None
    return fault.wait if isinstance(fault, Transient) and fault.wait else _BACK_OFF(state)
