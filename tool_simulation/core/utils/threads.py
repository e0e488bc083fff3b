"""Calls users' own code, which may block, without stalling other episodes."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

# Threads start only as needed. asyncio's own pool would cap concurrency at the cores plus four.
_pool = ThreadPoolExecutor(max_workers=1024, thread_name_prefix="toolsim-call")


async def call_user_code(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    work = partial(function, *args, **kwargs)
    result = await asyncio.get_running_loop().run_in_executor(_pool, work)
    return await result if inspect.isawaitable(result) else result
