"""`toolsim init`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tool_simulation.cli import options
from tool_simulation.cli.console import say, table, warn
from tool_simulation.cli.report import show_next


def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder to write.")],
    source: Annotated[
        str | None,
        Option("--from", metavar="SOURCE", help="Your API's definition, in place of the example."),
    ] = None,
    only: options.Only = None,
    tags: options.Tags = None,
    root: options.Root = None,
    model: Annotated[
        str | None, Option(metavar="M", help="A model that may improve the inferred world.")
    ] = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
) -> None:
    """Write a project: settings, the API, its simulated world and sample queries."""
    flags = options.settings_among(locals())
    from tool_simulation.pipelines.init import init

    project = init(folder, **flags)
    for warning in project.tools.warnings:
        warn(f"Warning: {warning}")
    by_kind: dict[str, list[str]] = {}
    for tool in project.tools:
        behaviour = project.world.spec.behaviour(tool.name)
        stateless = behaviour.action == "answer"
        described = tool.name if stateless else f"{tool.name} ({behaviour.action})"
        by_kind.setdefault("" if stateless else behaviour.kind, []).append(described)
    others = by_kind.pop("", [])
    total = len(project.tools)
    say(f"Wrote {folder}. {total - len(others)} of {total} tools act on stored records.\n")
    rows = [*by_kind.items(), *([("(stateless)", others)] if others else [])]
    table(("Record", "Tools"), ((kind, ", ".join(names)) for kind, names in rows))
    say(f"\nTo correct or extend this, edit {project.settings.world}.")
    show_next(("generate", folder, "-n", 1000, "--out", folder / "run"))
