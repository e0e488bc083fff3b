"""Whether a parsed call fits its tool's schema."""

from functools import lru_cache
from typing import Any

import msgspec

from tool_simulation.core.sources import load_tools
from tool_simulation.core.str2call import FunctionCall
from tool_simulation.core.toolset import Toolset


def validate_function_call(function_call: FunctionCall, tool: Any) -> bool:
    """`tool` is a Gemini `types.Tool` or a Toolset. `Toolset.validate` tells the reasons."""
    call = function_call.to_call()
    return not _tools(tool, call.name).validate(call.name, call.arguments)


def _tools(tool: Any, name: str) -> Toolset:
    if not hasattr(tool, "function_declarations"):
        return load_tools(tool)
    for declaration in tool.function_declarations or ():
        if declaration.name == name:
            # Kept by content, since its owner may change the object between calls.
            return _compiled(declaration.model_dump_json(exclude_none=True))
    return Toolset()


@lru_cache(maxsize=1024)
def _compiled(declaration: str) -> Toolset:
    return load_tools(msgspec.json.decode(declaration))
