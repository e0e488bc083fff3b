"""The one bridge from blocking code to async code. It also works inside a notebook's loop."""

import asyncio
import threading
from collections.abc import Coroutine
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
_starting = threading.Lock()


@cache
def _private_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="toolsim", daemon=True).start()
    return loop


def wait(work: Coroutine[Any, Any, T]) -> T:
    """Runs `work` to its end. Ctrl-C cancels it, and waits until it has tidied up."""
    with _starting:
        loop = _private_loop()
    tidied = threading.Event()

    async def watched() -> T:
        try:
            return await work
        finally:
            tidied.set()

    future = asyncio.run_coroutine_threadsafe(watched(), loop)
    try:
        return future.result()
    finally:
        if future.cancel():
            tidied.wait(timeout=10)
