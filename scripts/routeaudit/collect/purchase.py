"""The calls that buy one thing, such as a cell or a label, and their tape.

Every reply goes on the tape as it came, before anything reads it. Asked the same things again,
after a crash or a budget stop, a purchase plays its tape and pays only from where that ends.
"""

import math
from dataclasses import replace
from http import HTTPStatus
from typing import Any

import tenacity

from routeaudit.collect.lane_gate import LaneGate
from routeaudit.config.registry import Offer, Price
from routeaudit.config.spending import Spending
from routeaudit.documents import objects_at
from routeaudit.files import Json, digest
from routeaudit.ledger.budget import Budget
from routeaudit.ledger.journal import CallDetails
from routeaudit.ledger.tape import Tape, TapedReply
from routeaudit.llm.charge import REFUSED, WORST_CASE, Charge, most_input
from routeaudit.llm.dialects import DIALECTS
from routeaudit.llm.endpoint import TimedOut, Unsent
from routeaudit.llm.faults import Halt, Overdue, ProviderFault, Transient
from routeaudit.llm.providers import Providers
from routeaudit.llm.refusals import Response
from routeaudit.llm.reply import Reply
from routeaudit.llm.serving import truncation
from routeaudit.llm.terms import Terms
from routeaudit.llm.turns import without_carried
from routeaudit.words import dollars

_BACK_OFF = tenacity.wait_exponential_jitter(initial=1, max=60)


class Purchase:
    """Made by `Client.purchase`, for one thread."""

    def __init__(
        self,
        key: str,
        kind: str,
        task: str | None,
        budget: Budget,
        settings: Spending,
        providers: Providers,
        gate: LaneGate,
    ) -> None:
        self._key, self._kind, self._task, self._providers = key, kind, task, providers
        self._budget, self._settings, self._gate = budget, settings, gate
        self._tape = Tape(budget.ledger.tape(key))
        self._last: tuple[list[Json], TapedReply] | None = None
        """The latest prompt that got a usable reply."""

    def ask(
        self,
        offer: Offer,
        messages: list[Json],
        *,
        patience: float = math.inf,
        goes_on: bool = False,
        **fields: Any,
    ) -> Reply:
        """One chat completion, in whichever dialect. `fields` go in the request.

        `patience` is in seconds, and `goes_on` says whether the next request will continue this.
        Raises BudgetStop, LanePaused, Halt or a ProviderFault. Asking twice gives two samples.
        """
        request = offer.request | fields | {"messages": messages}
        # What a reply carries follows from the tape, so it needn't tell requests apart.
        name = digest([offer.identity, request | {"messages": [*map(without_carried, messages)]}])
        tries: list[TapedReply] = []
        while taped := self._tape.next_reply(name):
            tries.append(taped)
            self._budget.charge(taped.call, taped.charge)
            if (choice := taped.choice) and not self._cut(taped, messages):
                return self._reply(tries, choice, messages, replayed=True)

        def attempt() -> Reply:
            endpoint, terms = self._providers.endpoint(offer), self._providers.terms(offer)
            with self._gate.turn(offer, self._most_tokens(offer, request)) as observe:
                taped, response = self._send(terms, request, name, patience, goes_on)
                tries.append(taped)
                self._settle(taped, terms)
                observe(taped)
            _check_price(offer, taped.charge.cost, taped.worst)
            if not (choice := taped.choice):
                raise endpoint.fault(response)
            if sign := self._cut(taped, messages):
                remedy = "Give it a larger context, with context shift off, then run again."
                raise Halt(endpoint.where, f"the server is dropping tokens: {sign}", remedy)
            return self._reply(tries, choice, messages, replayed=False)

        try:
            return tenacity.Retrying(
                retry=tenacity.retry_if_exception_type(Transient),
                stop=tenacity.stop_after_attempt(self._settings.retries + 1),
                wait=_wait,
                sleep=self._budget.sleep,
                reraise=True,
            )(attempt)
        except Halt as halt:
            raise self._budget.halt(halt) from None
        except ProviderFault as fault:
            if tries and tries[-1].charge.status == HTTPStatus.TOO_MANY_REQUESTS:
                self._gate.pause(offer, f"its provider said {fault}")
            raise

    def keep(self, name: str, value: Json) -> Json:
        """The value first seen at this point. Prompts built from it are the same on a replay."""
        return self._tape.keep(name, value)

    def _send(
        self, terms: Terms, request: Json, name: str, patience: float, goes_on: bool
    ) -> tuple[TapedReply, Response]:
        offer, endpoint = terms.offer, self._providers.endpoint(terms.offer)
        context, body = endpoint.llama_context or offer.model.context, terms.body(request, goes_on)
        details = CallDetails(
            purchase=self._key,
            kind=self._kind,
            task=self._task,
            model=offer.name,
            provider=str(offer.model.provider),
            price=terms.price.model_dump(mode="json", exclude_none=True),
            simulated=offer.provider.scripted,
        )
        unbounded = offer.name in self._budget.journal.unbounded
        reserved = self._budget.reserve(terms.worst_case(request, unbounded), details)
        try:
            self._tape.add_call(reserved)
        except Halt:
            self._budget.charge(reserved.call, Charge(0.0, REFUSED))
            raise
        try:
            timeout = min(patience, self._settings.request_timeout)
            response = endpoint.post(DIALECTS[terms.api], body, timeout)
        except Unsent:
            self._tape.withdraw(reserved.call)
            self._budget.charge(reserved.call, Charge(0.0, REFUSED))
            raise
        except BaseException as error:
            self._budget.charge(reserved.call, Charge(reserved.worst, WORST_CASE))
            if isinstance(error, TimedOut) and patience < self._settings.request_timeout:
                raise Overdue(str(error)) from None
            raise
        taped = TapedReply(
            request=name,
            call=reserved.call,
            worst=reserved.worst,
            model=offer.name,
            provider=details.provider,
            price=details.price,
            local=endpoint.local,
            context=context,
            seconds=response.seconds,
            status=response.status,
            body=response.body,
            api=terms.api,
            max_tokens=request["max_tokens"],
            header_cost=response.header_cost,
        )
        self._tape.add_reply(taped)
        return taped, response

    def _settle(self, taped: TapedReply, terms: Terms) -> None:
        charge = taped.charge
        if charge.billed or not terms.may_cost_more(charge.input_tokens):
            return self._budget.charge(taped.call, charge)
        self._budget.charge(taped.call, replace(charge, cost=2 * charge.cost))
        problem = (
            f"a prompt took {charge.input_tokens:,} tokens, and many providers charge more there"
        )
        remedy = (
            "Give `long: {above: …, input: …, output: …}` under its price, even if it is the same."
        )
        raise Halt(f"registry, model '{taped.model}'", problem, remedy)

    def _cut(self, taped: TapedReply, messages: list[Json]) -> str | None:
        if taped.local:
            _, before = self._continued(taped.model, messages)
            return truncation(messages, taped.charge, taped.context, before)
        return None

    def _continued(self, model: str, messages: list[Json]) -> tuple[list[Json], Charge | None]:
        """The new messages, and the charge of the last prompt if these continue it."""
        if self._last:
            earlier, taped = self._last
            grew = len(messages) > len(earlier) and messages[: len(earlier)] == earlier
            if grew and taped.model == model:
                return messages[len(earlier) :], taped.charge
        return messages, None

    def _most_tokens(self, offer: Offer, request: Json) -> int:
        """With its reply. What the provider has counted already needs no bound."""
        new, before = self._continued(offer.name, request["messages"])
        added = most_input(request | {"messages": new})
        return int((before.input_tokens if before else 0) + added + request["max_tokens"])

    def _reply(
        self, tries: list[TapedReply], choice: Json, messages: list[Json], replayed: bool
    ) -> Reply:
        own, charges = tries[-1], {taped.call: taped.charge for taped in tries}
        self._last = [*messages], own
        reason, price = choice.get("finish_reason"), Price(**own.price)
        given = (token.get("logprob") for token in objects_at(choice, "logprobs", "content"))
        logprobs = [float(value) for value in given if isinstance(value, int | float)] or None
        return Reply(choice["message"], reason, own.seconds, charges, price, replayed, logprobs)


def _check_price(offer: Offer, cost: float, worst: float) -> None:
    if cost > worst:
        problem = f"a call cost {dollars(cost)}, past its worst case of {dollars(worst)}"
        remedy = "Correct its `price`, `max_reasoning_tokens` or its provider's `max_tokens_field`."
        raise Halt(f"registry, model '{offer.name}'", problem, remedy)


def _wait(state: tenacity.RetryCallState) -> float:
    fault = state.outcome.exception() if state.outcome else None
    return fault.wait if isinstance(fault, Transient) and fault.wait else _BACK_OFF(state)
