"""One provider over HTTP. Its key lives only here, and is struck out of whatever comes back."""

import json
import os
import re
import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import certifi
import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, ProxyError, ReadTimeoutError

from routeaudit.config.registry import Provider
from routeaudit.files import Json
from routeaudit.llm.dialects import Dialect, chat
from routeaudit.llm.faults import Halt, ProviderFault, Transient
from routeaudit.llm.refusals import Response, fault_of
from routeaudit.llm.serving import is_local
from routeaudit.usage import amount

CONNECT_SECONDS = 15
_HEADERS = {"Content-Type": "application/json", "User-Agent": "routeaudit"}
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
        address, proxies = urlsplit(url), getproxies()
        proxy = proxies.get(address.scheme) or proxies.get("all")
        # A proxy from the environment is for the way out, and would see a plain request's key.
        is_direct = (self.local and address.scheme == "http") or proxy_bypass(address.netloc)
        self._http = _pool(None if is_direct else proxy)

    def _read_key(self, variable: str) -> str:
        key = os.environ.get(variable, "").strip()
        if not re.fullmatch(r"[!-~]+", key):
            problem = "holds characters that no key has" if key else "is not set"
            raise Halt(self.where, f"{variable} {problem}", "Export the provider's key in it.")
        return key

    def close(self) -> None:
        self._http.clear()

    def post(self, dialect: Dialect, fields: Json, timeout: float) -> Response:
        url, start, body = f"{self.url}/{dialect.path}", time.monotonic(), bytearray()
        headers = _HEADERS | dialect.headers(self._key)
        limits = urllib3.Timeout(connect=CONNECT_SECONDS, read=timeout)
        try:
            got = self._http.urlopen(
                "POST",
                url,
                False,
                body=json.dumps(fields).encode(),
                headers=headers,
                timeout=limits,
                preload_content=False,
            )
            # Providers pad a slow reply with blanks, which would hold off a read time-out.
            while chunk := got.read1(2**20):
                body += chunk
                if time.monotonic() - start > timeout:
                    got.close()
                    raise TimeoutError
        except (ConnectTimeoutError, ProxyError) as error:
            raise Unsent(f"{self.url} can't be reached ({self._cause(error)})") from None
        except (ReadTimeoutError, TimeoutError):
            raise TimedOut(f"no reply came in {timeout:.0f} s") from None
        except HTTPError as error:
            if isinstance(error.args[0], ssl.SSLCertVerificationError):
                raise Unsent(f"{self.url} can't be trusted ({self._cause(error)})") from None
            raise Transient(f"the reply broke off ({type(error).__name__})") from None
        got.release_conn()
        text = self._redacted(body.decode(errors="replace"))
        wait = _seconds_until(got.headers.get("Retry-After", "0"))
        cost = amount(got.headers.get("x-litellm-response-cost"))
        return Response(got.status, text, time.monotonic() - start, wait, cost)

    def _cause(self, error: Exception) -> str:
        return self._redacted(str(error).rpartition("): ")[2])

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
            with suppress(HTTPError, ValueError, LookupError, TypeError):
                url = f"{self.url.removesuffix('/v1')}/props"
                headers = chat.headers(self._key)
                properties = self._http.request(
                    "GET", url, headers=headers, timeout=CONNECT_SECONDS
                ).json()
                return int(properties["default_generation_settings"]["n_ctx"]) or None
        return None


def _pool(proxy: str | None) -> urllib3.PoolManager:
    """It never tries again by itself, since each try needs its own reservation."""
    trusted = None if {"SSL_CERT_FILE", "SSL_CERT_DIR"} & os.environ.keys() else certifi.where()
    options: Json = {"maxsize": 256, "retries": False, "ca_certs": trusted}
    if not proxy:
        return urllib3.PoolManager(**options)
    login = urllib3.util.parse_url(proxy := proxy if "://" in proxy else f"http://{proxy}").auth
    headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
    return urllib3.ProxyManager(proxy, proxy_headers=headers, **options)


def _seconds_until(retry_after: str) -> float:
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0.0
