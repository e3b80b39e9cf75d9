"""What the command and each job do first."""

import atexit
import gc


def collect_garbage_seldom() -> None:
    """Most of a short run is imports, among which there is no garbage to find, nor at its end."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
