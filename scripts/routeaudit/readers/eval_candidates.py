"""A name for each run: its model's, with the settings that tell it from that model's other runs.

They are models and not arms, since a strategy chooses only among each model's default arm.
"""

import json
import re
from collections.abc import Iterator

from routeaudit.files import Json, digest
from routeaudit.readers.eval_run import Run
from routeaudit.words import listing

MAX_SHOWN = 24
# These say how a call is sent, unless they are a task's own arguments.
_TRANSPORT = r"^(?!task\.).*(retries|timeout|connections|concurren|\bbatch|\bdevice$)"
# Runs that differ only in these are replicates.
_REPLICATE = r"seed$|\bcache(_prompt)?\b"
_SECRET = r"api_?key|access_?key|secret|password|headers|(\b|auth_|session_?)token$"
_NO_SETTING = re.compile(f"{_TRANSPORT}|{_REPLICATE}|{_SECRET}", re.IGNORECASE)


def candidates(runs: list[Run], choices: list[str]) -> list[str]:
    names = [run.model for run in runs]
    for model in dict.fromkeys(names):
        own = {n: dict(_flat(run.settings)) for n, run in enumerate(runs) if run.model == model}
        if not (keys := _telling(own, [run.benchmark for run in runs])):
            continue
        short = [key.rpartition(".")[2] for key in keys]
        labels = dict(zip(keys, short if len({*short}) == len(keys) else keys, strict=True))
        for n, settings in own.items():
            shown = (f"{labels[key]}={_shown(settings[key])}" for key in keys if key in settings)
            names[n] = f"{model} [{', '.join(shown) or 'default'}]"
        each = listing(dict.fromkeys(names[n] for n in own))
        choices.append(f"Runs with different settings are different candidates: {each}.")
    return names


def _flat(settings: Json, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if value is None or _NO_SETTING.search(prefix + key):
            continue
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value if isinstance(value, str) else json.dumps(value)


def _telling(runs: dict[int, dict[str, str]], benchmarks: list[str | None]) -> list[str]:
    """Keys enough to tell apart the runs of any one benchmark. Each has settings of its own."""

    def kinds(keys: list[str]) -> int:
        return len({(benchmarks[n], *map(settings.get, keys)) for n, settings in runs.items()})

    keys: list[str] = []
    for key in dict.fromkeys(key for settings in runs.values() for key in settings):
        if kinds([*keys, key]) > kinds(keys):
            keys.append(key)
    return keys


def _shown(value: str) -> str:
    """Long text is cut short, and an address, which may hold a password, is left out."""
    words = "" if "://" in value else " ".join(re.findall(r"[\w.+-]+", value))[:MAX_SHOWN]
    return value if words == value else f"{words}~{digest(value)[:6]}"
