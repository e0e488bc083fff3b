"""toolsim tools"""

from typing import Annotated, Any

from typer import Option

from tool_simulation.cli import options
from tool_simulation.cli.console import say, table, warn

_MAX_WARNINGS = 20
_MAX_ARGUMENTS = 6


def command(
    source: options.Source,
    as_json: Annotated[bool, Option("--json", help="Print the declarations as JSON.")] = False,
    only: options.Only = None,
    tags: options.Tags = None,
    root: options.Root = None,
) -> None:
    """List a definition's tools, and what in them would hurt a model."""
    import json
    import sys
    from contextlib import redirect_stdout
    from textwrap import shorten

    from tool_simulation.core.sources import load_tools
    from tool_simulation.core.sources.advice import advice, tokens_in

    with redirect_stdout(sys.stderr):  # a Python file may print as it loads
        tools = load_tools(source, only=only or (), tags=tags or (), root=root)
    if as_json:
        # In ASCII, so that no character needs the console's own escapes, which are not JSON.
        say(json.dumps([tool.declaration() for tool in tools], indent=2).replace("\x7f", r"\u007f"))
    else:
        rows = (
            (
                tool.name,
                _arguments(tool.parameters),
                shorten(tool.description[:400], 100, placeholder="..."),
            )
            for tool in tools
        )
        table(("Tool", "Arguments (? optional)", "Description"), rows)
        count = f"{len(tools):,} tool{'' if len(tools) == 1 else 's'}"
        say(f"\n{count}, about {sum(map(tokens_in, tools)):,} tokens in a prompt.")
        if known_tags := sorted({tag for tool in tools for tag in tool.tags}):
            say(f"Tags: {', '.join(known_tags)}")
    for warnings in (tools.warnings, list(advice(tools))):
        for warning in warnings if as_json else warnings[:_MAX_WARNINGS]:
            warn(f"warning: {warning}")
        if not as_json and len(warnings) > _MAX_WARNINGS:
            warn(f"... and {len(warnings) - _MAX_WARNINGS} more; --json prints them all.")


def _arguments(parameters: dict[str, Any]) -> str:
    required = parameters.get("required", ())
    names = [*required, *(f"{name}?" for name in parameters["properties"] if name not in required)]
    more = [f"+{len(names) - _MAX_ARGUMENTS}"] if len(names) > _MAX_ARGUMENTS else []
    return ", ".join(names[:_MAX_ARGUMENTS] + more)
