"""What a live run needs, checked before any job starts."""

from importlib.util import find_spec

from routeaudit.config.spending import Spending
from routeaudit.errors import InputError

_EXTRA = ["docker", "minisweagent", "psutil", "swebench", "tenacity", "urllib3"]


def require_live(settings: Spending) -> None:
    _ = settings.cap
    if not all(map(find_spec, _EXTRA)):
        remedy = "In routeaudit's clone, run `make live` or `pip install '.[live]'`."
        raise InputError("--live", "the libraries for live runs aren't installed", remedy)
