"""What a response that can't be used means for the caller."""

import re
from dataclasses import dataclass

from routeaudit.llm.body import error_message, status_of
from routeaudit.llm.faults import ContextFull, Halt, ProviderFault, Transient

_NO_BALANCE = re.compile(
    r"insufficient[_ ](quota|balance|credits)|credit balance is too low|exceeded_current_quota"
    r"|used all available credits|doesn.t have any credits|billing_hard_limit_reached",
    re.I,
)
# OpenRouter sets credit aside for the calls in flight, and refuses more until those end.
_CREDIT_IN_USE = "in_flight_budget_exhausted"
_CONTEXT_FULL = re.compile(
    r"context[_ ](length|size|window|limit)|(prompt|input)( is)? too long|too many (input )?tokens"
    r"|maximum (prompt|input|model) length|input token count.*exceeds|exceeded model token limit"
    r"|(prompt|input) tokens.* exceed|`inputs` tokens \+|current length is.*limit is"
    r"|reduce the length of the messages|range of input length|request_too_large",
    re.I,
)
_MAX_WAIT_SECONDS = 600


@dataclass(frozen=True)
class Response:
    status: int
    body: str
    seconds: float
    retry_after: float
    header_cost: float | None
    """The bill, where a LiteLLM proxy gives it."""


def fault_of(response: Response, where: str, key_name: str | None) -> Halt | ProviderFault:
    status, body = status_of(response.status, response.body), response.body
    said = f"HTTP {status}: {error_message(body)}"
    passing = status == 402 and _CREDIT_IN_USE in body
    if status == 401:
        remedy = f"Check {key_name or 'api_key_env'}, then run again."
        return Halt(where, f"the key was refused ({said})", remedy)
    if not passing and (status == 402 or (status >= 400 and _NO_BALANCE.search(body))):
        return Halt(where, f"there is no balance ({said})", "Top up, then run again.")
    if status in (400, 413, 422, 500) and _CONTEXT_FULL.search(body):
        return ContextFull(said)
    if status < 300:
        return Transient(f"a reply had no message or no token counts ({said})")
    passing |= status in (408, 409, 429) or status >= 500
    if passing and response.retry_after <= _MAX_WAIT_SECONDS:
        return Transient(said, response.retry_after)
    return ProviderFault(said)
