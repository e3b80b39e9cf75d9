"""Runs one rule's function: `python -m routeaudit.workflow.job MODULE:FUNCTION ARGUMENTS LOG`.

Any typed function can be a job. Its annotations turn the JSON arguments back into paths and
settings. A job that fails says why in its log, whose last message starts with `error: `.
"""

import gc
import json
import logging
import sys
from collections.abc import Callable
from pkgutil import resolve_name

from pydantic import validate_call

from routeaudit.errors import InputError, of_the_disk

ERROR_PREFIX = "error: "
log = logging.getLogger("routeaudit")


def _load(function: str) -> Callable[..., object]:
    """Most jobs are short, and collecting garbage among their imports would add a fifth."""
    gc.disable()
    loaded: Callable[..., object] = validate_call(resolve_name(function))
    gc.freeze()
    gc.enable()
    return loaded


def main(function: str, arguments: str, log_file: str) -> int:
    logging.basicConfig(filename=log_file, filemode="w", format="%(message)s", encoding="utf-8")
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # On a full disk, which the launcher names.
    log.setLevel(logging.INFO)
    try:
        _load(function)(**json.loads(arguments))
    except InputError as error:
        log.error("%s%s", ERROR_PREFIX, error)
        return error.exit_code
    except KeyboardInterrupt:
        log.error("%sinterrupted. Run it again to resume.", ERROR_PREFIX)
        return 130
    except Exception as error:
        if isinstance(error, OSError) and (explained := of_the_disk(error)):
            log.error("%s%s", ERROR_PREFIX, explained)
            return explained.exit_code
        log.exception("%s crashed", function)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
