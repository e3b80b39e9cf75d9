"""The registry's providers, each connected once, and the terms of their models."""

import threading
from contextlib import ExitStack

from routeaudit.config.registry import Offer, Registry
from routeaudit.llm.endpoint import Endpoint
from routeaudit.llm.scripted import Responder, ScriptedServer
from routeaudit.llm.terms import Terms


class Providers(ExitStack):
    """Threads may share one. `script` answers for the scripted providers that have no address."""

    def __init__(self, registry: Registry, script: Responder) -> None:
        super().__init__()
        self._registry, self._script, self._opening = registry, script, threading.Lock()
        self._endpoints: dict[str, Endpoint] = {}
        self._terms: dict[tuple[str, str | None], Terms] = {}

    def endpoint(self, offer: Offer) -> Endpoint:
        name = str(offer.model.provider)
        with self._opening:
            if name not in self._endpoints:
                url = offer.provider.base_url or self._serve_script()
                self._endpoints[name] = Endpoint(name, offer.provider, url)
                self.callback(self._endpoints[name].close)
            return self._endpoints[name]

    def terms(self, offer: Offer) -> Terms:
        with self._opening:
            if (offer.name, offer.arm) not in self._terms:
                self._terms[offer.name, offer.arm] = Terms.of(offer)
            return self._terms[offer.name, offer.arm]

    def _serve_script(self) -> str:
        models = self._registry.models.items()
        prices = {model.id or name: model.price for name, model in models if model.price}
        return self.enter_context(ScriptedServer(self._script, prices)).url
