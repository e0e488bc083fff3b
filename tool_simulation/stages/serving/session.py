"""One lasting state, which answers calls until it is reset."""

from collections.abc import Callable

from tool_simulation.core.backend import Backend
from tool_simulation.core.record import Call, Result
from tool_simulation.core.toolset import Toolset
from tool_simulation.stages.environments.world import error_result
from tool_simulation.stages.function_calling.loop import refusal


class Session:
    def __init__(self, tools: Toolset, fresh: Callable[[], Backend]) -> None:
        self.tools, self._fresh = tools, fresh
        self.reset()

    def reset(self) -> None:
        self._backend = self._fresh()

    async def answer(self, call: Call) -> Result:
        """An invalid call, or a backend that fails, gets an error in the API's own shape."""
        tool, call = self.tools[call.name], self.tools.normalise(call)
        if refused := refusal(call, self.tools):
            return error_result(tool, call, 400, refused.value["error"])
        try:
            return await self._backend.answer(call)
        except Exception as error:
            return error_result(tool, call, 500, f"{type(error).__name__}: {error}")
