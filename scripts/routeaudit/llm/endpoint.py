"""One provider over HTTP. Its key lives only here, and is struck out of whatever comes back."""

import json
import os
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property

import httpx

from routeaudit.config.registry import Provider
from routeaudit.files import Json
from routeaudit.llm.dialects import Dialect, chat
from routeaudit.llm.faults import Halt, ProviderFault, Transient
from routeaudit.llm.refusals import Response, fault_of
from routeaudit.llm.serving import is_local
from routeaudit.llm.usage import amount

CONNECT_SECONDS = 15
# Anything shorter is a placeholder for a local server, and may be a word that replies use.
_SHORTEST_SECRET = 8


class Unsent(Transient):
    """No connection was made, so nothing can have been billed."""


class TimedOut(Transient):
    """The reply took too long. It may have been billed."""


class Endpoint:
    def __init__(self, name: str, provider: Provider, url: str) -> None:
        self.where, self.url, self._provider = f"provider '{name}'", url.rstrip("/"), provider
        self.local = is_local(url)
        self._key = self._read_key(provider.api_key_env) if provider.api_key_env else ""
        headers = {"Content-Type": "application/json"}
        # A proxy from the environment is for the way out, and would see a plain request's key.
        plain_and_local = self.local and url.startswith("http:")
        self._http = httpx.Client(headers=headers, trust_env=not plain_and_local)

    def _read_key(self, variable: str) -> str:
        key = os.environ.get(variable, "").strip()
        if not re.fullmatch(r"[!-~]+", key):
            problem = "holds characters that no key has" if key else "is not set"
            raise Halt(self.where, f"{variable} {problem}", "Export the provider's key in it.")
        return key

    def close(self) -> None:
        self._http.close()

    def post(self, dialect: Dialect, fields: Json, timeout: float) -> Response:
        url, start, body = f"{self.url}/{dialect.path}", time.monotonic(), bytearray()
        sent, headers = json.dumps(fields), dialect.headers(self._key)
        limits = httpx.Timeout(timeout, connect=CONNECT_SECONDS)
        try:
            with self._http.stream(
                "POST", url, content=sent, headers=headers, timeout=limits
            ) as got:
                # Providers pad a slow reply with blanks, which would hold off a read time-out.
                for chunk in got.iter_bytes():
                    body += chunk
                    if time.monotonic() - start > timeout:
                        raise httpx.ReadTimeout("timed out")
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise Unsent(f"{self.url} can't be reached ({self._redacted(str(error))})") from None
        except httpx.TimeoutException:
            raise TimedOut(f"no reply came in {timeout:.0f} s") from None
        except httpx.HTTPError as error:
            raise Transient(f"the reply broke off ({type(error).__name__})") from None
        text = self._redacted(body.decode(errors="replace"))
        wait = _seconds_until(got.headers.get("Retry-After", "0"))
        cost = amount(got.headers.get("x-litellm-response-cost"))
        return Response(got.status_code, text, time.monotonic() - start, wait, cost)

    def _redacted(self, text: str) -> str:
        if len(self._key) < _SHORTEST_SECRET:
            return text
        return text.replace(self._key, "[key]").replace(self._key.replace("/", r"\/"), "[key]")

    def fault(self, response: Response) -> Halt | ProviderFault:
        return fault_of(response, self.where, self._provider.api_key_env)

    @cached_property
    def llama_context(self) -> int | None:
        """The tokens in one slot, where this is a local llama.cpp server."""
        if self.local and not self._provider.scripted:
            with suppress(httpx.HTTPError, ValueError, LookupError, TypeError):
                url = f"{self.url.removesuffix('/v1')}/props"
                headers = chat.headers(self._key)
                properties = self._http.get(url, headers=headers, timeout=CONNECT_SECONDS).json()
                return int(properties["default_generation_settings"]["n_ctx"]) or None
        return None


def _seconds_until(retry_after: str) -> float:
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0.0
