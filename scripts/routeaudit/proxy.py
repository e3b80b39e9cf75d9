"""A plug-in that serves a saved policy as one more model of a LiteLLM proxy. See docs/proxy.md.

Each attempt goes back through the proxy's own router, so keys, providers and limits stay its own.
"""

import asyncio
import math
from collections.abc import AsyncIterator
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any
from uuid import uuid4

from litellm import CustomLLM, ModelResponse
from litellm.exceptions import BadRequestError
from litellm.types.utils import ModelResponseStream, Usage
from pydantic import PositiveFloat, ValidationError

from routeaudit.collect import user_code
from routeaudit.config.base import Settings, Share, explain
from routeaudit.errors import InputError
from routeaudit.files import Json
from routeaudit.policy import Attempt, Policy, Result, Step, load_policy
from routeaudit.policy.text import text_of_chat

_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_SUPPLIED = {"text", "segment", "difficulty", "answer", "output_tokens", "confidence"}
# Who is calling, so that each attempt is billed to them.
_CALLER = ("user_api_", "tags", "requester_", "spend_logs_metadata")
_PRICES = ("input_cost_per_token", "output_cost_per_token")
_OUTER_ONLY = ("stream", "stream_options", "max_retries", "routeaudit")


class Options(Settings):
    """Under `routeaudit:`, in a model's `litellm_params`."""

    log: Path | None = None
    holdout: Share = 0
    timeout: PositiveFloat | None = None
    check: str | None = None


class Request:
    def __init__(self, path: str, messages: list[Json], fields: Json, outer: Json) -> None:
        from litellm.proxy.proxy_server import llm_router

        self._router: Any = llm_router
        self._policy, self._messages, self._text = _policy(path), messages, text_of_chat(messages)
        self._metadata = outer.get("metadata") or {}
        self._fields = {name: value for name, value in fields.items() if name not in _OUTER_ONLY}
        # From the proxy's config and not the request, or a client could name any file.
        own = self._router.get_deployment(outer["model_info"]["id"]).litellm_params
        try:
            self._options = Options.model_validate(own.get("routeaudit") or {})
        except ValidationError as error:
            raise InputError("routeaudit", *explain(error)) from None
        self._user = self._metadata.get("user_api_key_end_user_id")
        self._replies: dict[int, Any] = {}
        policy = self._policy
        self._targets = {s: self._target(s) for s in (*policy.rule.steps, policy.fallback) if s}
        self._refuse_what_it_cannot_do()

    async def answer(self) -> Any:
        options, given = self._options, self._metadata.get("requester_metadata") or self._metadata
        task = str(given.get("task") or f"chatcmpl-{uuid4().hex}")
        result = await self._policy.arun(
            task,
            self._attempt,
            text=self._text,
            segment=given.get("segment"),
            difficulty=given.get("difficulty"),
            group=given.get("group") or self._user,
            **options.model_dump(exclude={"check"}),
        )
        return self._response(result, task)

    def _target(self, step: Step) -> Json:
        """An arm is a model of the proxy named `model:arm`, or else a `reasoning_effort`."""
        if step.arm and self._router.get_model_list(model_name=f"{step.model}:{step.arm}"):
            return {"model": f"{step.model}:{step.arm}"}
        if step.arm and step.arm not in _EFFORTS:
            problem = f"the policy tries {step}, and '{step.arm}' is no reasoning effort"
            raise InputError("model_list", problem, f"Add a model named {step.model}:{step.arm}.")
        if not self._router.get_model_list(model_name=step.model):
            raise InputError("model_list", f"the policy tries {step.model}", "Add that model.")
        return {"model": step.model} | ({"reasoning_effort": step.arm} if step.arm else {})

    def _refuse_what_it_cannot_do(self) -> None:
        needs, check = self._policy.needs, self._options.check
        if len(lacking := [need for need in needs if need not in _SUPPLIED]) > bool(check):
            remedy = "Name one function as `check` under `routeaudit:`, or use `policy.run`."
            raise InputError("routeaudit", f"this policy needs {' and '.join(lacking)}", remedy)
        if check:
            user_code.load(check, "prompt", "reply")
        reads_replies = {*needs} - {"text", "segment", "difficulty"}
        if reads_replies and (self._fields.get("tools") or (self._fields.get("n") or 1) > 1):
            problem = "this policy judges one final answer, so it takes no tools and no `n`"
            raise InputError(
                "request", problem, "Call a model directly, or a policy that picks one."
            )

    async def _attempt(self, step: Step) -> Attempt:
        needs, check = self._policy.needs, self._options.check
        reply = await self._router.acompletion(
            messages=[dict(message) for message in self._messages],
            metadata={k: v for k, v in self._metadata.items() if k.startswith(_CALLER)},
            disable_fallbacks=True,  # Another model's reply would be logged as this one's.
            **self._fields | self._targets[step],
        )
        text, tokens = reply.choices[0].message.content or "", reply.usage.completion_tokens
        scored = getattr(getattr(reply.choices[0], "logprobs", None), "content", None)
        signals = {*needs} - _SUPPLIED - {"check"}
        score = await asyncio.to_thread(self._score, check, text) if check and signals else None
        attempt = Attempt(
            answer=text,
            cost=self._cost(reply._hidden_params),
            output_tokens=tokens,
            confidence=math.exp(fmean(token.logprob for token in scored)) if scored else None,
            verified=partial(self._accepts, check, text) if check and "check" in needs else None,
            signals=dict.fromkeys(signals, score),
        )
        self._replies[id(attempt.signals)] = reply
        return attempt

    def _cost(self, about: Json) -> float | None:
        """LiteLLM also gives $0 for a model that it has no price for, which is unknown."""
        if cost := about.get("response_cost"):
            return float(cost)
        served = self._router.get_deployment(about.get("model_id"))
        prices = [served and served.litellm_params.get(name) for name in _PRICES]
        return 0 if prices == [0, 0] else None

    async def _accepts(self, check: str, reply: str) -> bool:
        return (await asyncio.to_thread(self._score, check, reply) or 0) >= 0.5

    def _score(self, check: str, reply: str) -> float | None:
        try:
            return user_code.score(check, prompt=self._text, reply=reply)
        except user_code.Unscored:
            return None

    def _response(self, result: Result, task: str) -> Any:
        """The kept reply. The attempts were billed one by one, so this adds nothing."""
        kept = self._replies[id(result.attempts[result.kept].signals)]
        response = ModelResponse(id=task, model=result.model, choices=kept.choices)
        response.usage = Usage(**kept.usage.model_dump(exclude={"cost"}))
        response._hidden_params["additional_headers"] = {
            "llm_provider-x-litellm-response-cost": 0.0,
            "x-routeaudit-model": result.model,
            "x-routeaudit-cost": "" if result.cost is None else repr(result.cost),
        }
        return response


@cache
def _policy(path: str) -> Policy:
    return load_policy(path)


class Handler(CustomLLM):  # type: ignore[misc]
    async def acompletion(self, **call: Any) -> Any:
        try:
            given = (
                call[name] for name in ("model", "messages", "optional_params", "litellm_params")
            )
            return await Request(*given).answer()
        except InputError as error:
            raise BadRequestError(str(error), call["model"], "routeaudit") from None

    async def astreaming(self, **call: Any) -> AsyncIterator[Any]:
        """Nothing can be sent until the policy has chosen, so the reply comes in one piece."""
        if (call["optional_params"].get("n") or 1) > 1:
            problem = "A policy streams one reply. Leave out `n`, or `stream`."
            raise BadRequestError(problem, call["model"], "routeaudit")
        response = await self.acompletion(**call)
        choice = response.choices[0]
        delta = choice.message.model_dump(include={"role", "content", "tool_calls"})
        for place, tool_call in enumerate(delta["tool_calls"] or []):
            tool_call["index"] = place
        yield ModelResponseStream(
            id=response.id,
            model=response.model,
            choices=[{"index": 0, "delta": delta, "finish_reason": choice.finish_reason}],
            usage=response.usage,
        )


handler = Handler()
