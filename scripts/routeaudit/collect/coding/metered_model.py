"""The metered client, as a model for mini-swe-agent."""

import re
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from routeaudit.collect.coding import prompts
from routeaudit.collect.coding.mini_swe_agent import FormatError, actions_text, actions_toolcall
from routeaudit.collect.purchase import Purchase
from routeaudit.config.registry import Offer
from routeaudit.documents import at
from routeaudit.files import Json
from routeaudit.llm.charge import totals
from routeaudit.llm.reply import Reply


def request_fields(offer: Offer) -> Json:
    return {"tools": [actions_toolcall.BASH_TOOL]} if offer.model.tool_calls else {}


class MeteredModel:
    config = None

    def __init__(self, purchase: Purchase, offer: Offer, patience: Callable[[], float]) -> None:
        self._purchase, self._offer, self._patience = purchase, offer, patience
        self.replies: list[Reply] = []

    def query(self, messages: list[Json], **_: Any) -> Json:
        sent = [{k: v for k, v in message.items() if k != "extra"} for message in messages]
        fields = request_fields(self._offer)
        reply = self._purchase.ask(
            self._offer, sent, patience=self._patience(), goes_on=True, **fields
        )
        self.replies.append(reply)
        tokens = totals(reply.charges.values())
        usage = {
            "prompt_tokens": tokens.input_tokens,
            "completion_tokens": tokens.output_tokens,
            "prompt_tokens_details": {"cached_tokens": tokens.cached_tokens},
        }
        choice = {"message": reply.message, "finish_reason": reply.finish_reason}
        extra = {"cost": reply.cost, "response": {"usage": usage}}
        try:
            actions = self._actions(reply)
        except FormatError as error:
            error.messages[0]["extra"] |= extra | {
                "response": {"usage": usage, "choices": [choice]}
            }
            raise
        return reply.turn | {"extra": extra | {"actions": actions}}

    def _actions(self, reply: Reply) -> list[Json]:
        errors: Json = {
            "format_error_template": prompts.FORMAT_ERROR,
            "template_kwargs": {"finish_reason": reply.finish_reason},
        }
        given, pattern = reply.message.get("tool_calls"), prompts.FENCED_COMMAND
        # A server that ignores `tools` leaves the model no way but to write its command out.
        written = not given and len(re.findall(pattern, reply.text, re.DOTALL)) == 1
        if written or not self._offer.model.tool_calls:
            return actions_text.parse_regex_actions(reply.text, action_regex=pattern, **errors)
        calls = [
            SimpleNamespace(
                id=at(call, "id"),
                function=SimpleNamespace(
                    name=at(call, "function", "name"), arguments=at(call, "function", "arguments")
                ),
            )
            for call in (given if isinstance(given, list) else [])
        ]
        return actions_toolcall.parse_toolcall_actions(calls, **errors)

    def format_message(self, **message: Any) -> Json:
        return message

    def format_observation_messages(
        self, message: Json, outputs: list[Json], template_vars: Json | None = None
    ) -> list[Json]:
        return actions_toolcall.format_toolcall_observation_messages(
            actions=message["extra"]["actions"],
            outputs=outputs,
            observation_template=prompts.OBSERVATION,
        )

    def get_template_vars(self, **_: Any) -> Json:
        return {"tool_calls": self._offer.model.tool_calls}

    def serialize(self) -> Json:
        return {"info": {"config": {"model": {"model_name": self._offer.name}}}}
