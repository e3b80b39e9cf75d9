"""Making one call to the user's code, so that whatever happens comes back as a value."""

import asyncio
import contextvars
import inspect
import queue
import threading

from routeaudit.errors import InputError
from routeaudit.policy.episode import Call


def outcome_of(call: Call, timeout: float | None) -> object:
    """A call that is too slow can't be stopped, so it is left to end in a thread of its own."""
    if timeout is None:
        try:
            outcome = call()
        except Exception as error:
            return error
        if inspect.iscoroutine(outcome):
            outcome.close()
            return InputError("run", "your function is async", "Use `await policy.arun(...)`.")
        return outcome
    done: queue.SimpleQueue[object] = queue.SimpleQueue()
    run = contextvars.copy_context().run
    threading.Thread(target=lambda: done.put(run(outcome_of, call, None)), daemon=True).start()
    try:
        return done.get(timeout=timeout)
    except queue.Empty:
        return TimeoutError(f"no result came in {timeout:g} s")


async def awaited_outcome_of(call: Call, timeout: float | None) -> object:
    """Under a timeout, a function that isn't async gets a thread, or it couldn't be given up."""
    try:
        async with asyncio.timeout(timeout):
            may_block = timeout and not inspect.iscoroutinefunction(call)
            outcome = await asyncio.to_thread(call) if may_block else call()
            return await outcome if inspect.isawaitable(outcome) else outcome
    except Exception as error:
        return error
