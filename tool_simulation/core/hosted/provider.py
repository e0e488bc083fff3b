"""What every provider's client has in common."""

import asyncio
from abc import abstractmethod
from typing import Any

import msgspec

from tool_simulation.core.episode import Ending
from tool_simulation.core.hosted.endpoint import Endpoint
from tool_simulation.core.hosted.failures import Passing, Rejected, TimedOut, Unreachable
from tool_simulation.core.metering import BilledFailure, Meter
from tool_simulation.core.model_instance import Model, ModelSettings, Request
from tool_simulation.core.prices import price
from tool_simulation.core.record import Call, Message, Usage


class Provider(Model):
    """Makes one attempt at each request. Failures that may pass are raised as `Passing`."""

    def __init__(self, settings: ModelSettings, endpoint: Endpoint, meter: Meter) -> None:
        self.settings, self.endpoint, self.meter = settings, endpoint, meter
        self.name = settings.name
        self.model = settings.name.partition("/")[2]

    @abstractmethod
    async def send(self, request: Request) -> Message:
        """One exchange, with names and schemas that the service accepts."""

    async def reply(self, request: Request) -> Message:
        try:
            async with asyncio.timeout(self.settings.timeout):
                return await self._send_with_or_without_schema(request)
        except TimeoutError:
            raise TimedOut(f"{self.name}: no answer in {self.settings.timeout:g} s.") from None

    async def _send_with_or_without_schema(self, request: Request) -> Message:
        try:
            return await self.send(request)
        except Rejected:
            if request.schema is None:
                raise
        # Services differ in which schemas they can enforce, and callers check the answer anyway.
        return await self.send(msgspec.structs.replace(request, schema=None))

    def usage(self, input_tokens: int, output_tokens: int, read: int, written: int = 0) -> Usage:
        cost = price(
            self.settings, input_tokens, output_tokens, cache_read=read, cache_write=written
        )
        return Usage(1, input_tokens, output_tokens, read, cost=cost)

    def refusal(self, reason: str, usage: Usage) -> Exception:
        return BilledFailure(Ending.MODEL_REFUSED, f"{self.name} refused: {reason}", usage)

    def broken(self, error: Exception, *, connected: bool = True) -> Passing:
        """For an exchange that brought no readable answer."""
        cause = " ".join(self.endpoint.without_key(str(error) or type(error).__name__).split())
        if connected:
            return Passing(f"{self.name}: a broken answer from {self.endpoint.url}: {cause[:200]}.")
        return Unreachable(f"{self.name}: cannot reach {self.endpoint.url}: {cause[:200]}.")


def read_call(name: str, arguments: Any, call_id: str) -> Call:
    """A call whose arguments came as an object, or as JSON text that may be anything."""
    value = arguments
    try:
        for _ in range(2):  # some models encode them twice
            if isinstance(value, str):
                value = msgspec.json.decode(value.strip() or "{}")
    except (msgspec.DecodeError, RecursionError) as error:
        problem = f"The arguments are not valid JSON: {error}."
    else:
        if isinstance(value, dict | None):
            return Call(name, value or {}, call_id)
        problem = "The arguments must be a JSON object."
    return Call(name, {}, call_id, problem, raw=str(arguments))


def given(**values: Any) -> dict[str, Any]:
    """The values that are set."""
    return {name: value for name, value in values.items() if value is not None}
