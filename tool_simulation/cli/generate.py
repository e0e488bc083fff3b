"""`toolsim generate`"""

import textwrap
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from tool_simulation.cli import options
from tool_simulation.cli.console import say, warn
from tool_simulation.cli.progress import progress_bar
from tool_simulation.cli.report import (
    one_line,
    show_episode,
    show_estimate,
    show_next,
    show_spending,
)

if TYPE_CHECKING:
    from tool_simulation.pipelines.run import Run

_WIDTH = 100
_EPISODES_READ = 300  # to find a sample and each reason's example


def command(
    source: options.Source,
    out: options.Out,
    n: Annotated[
        int | None, Option("-n", metavar="N", help="Tapes to keep (default 200, or one a query).")
    ] = None,
    queries: Annotated[
        str | None, Option(metavar="FILE", help="Seed queries: text, CSV or JSON Lines.")
    ] = None,
    backend: options.Backend = None,
    world: options.World = None,
    today: options.Today = None,
    seed: options.Seed = None,
    only: options.Only = None,
    tags: options.Tags = None,
    root: options.Root = None,
    mix: Annotated[
        list[str] | None, Option(metavar="KIND=WEIGHT", help="The kinds of task to plan.")
    ] = None,
    faults: options.Faults = None,
    system: Annotated[str | None, Option(metavar="TEXT", help="The system prompt.")] = None,
    persona: Annotated[
        list[str] | None,
        Option(
            metavar="P",
            help="collaborative, reserved, terse, impatient, changes_mind or your own text.",
        ),
    ] = None,
    language: Annotated[
        str | None, Option(metavar="NAME", help="The language that a model writes in.")
    ] = None,
    wording: Annotated[
        str | None, Option(metavar="grammar|bank|full", help="Who words planned tasks.")
    ] = None,
    phrases: Annotated[
        str | None, Option(metavar="FILE", help="The phrase bank to read, or to write.")
    ] = None,
    test_share: Annotated[
        float | None, Option(metavar="SHARE", help="The share of tasks held out (default 0.1).")
    ] = None,
    max_tools: Annotated[
        int | None, Option(metavar="N", help="The most tools offered to one task (default 12).")
    ] = None,
    mask_names: Annotated[
        float | None, Option(metavar="SHARE", help="The share of tasks with masked tool names.")
    ] = None,
    model: options.Model = None,
    agent: Annotated[str | None, Option(metavar="M", help="The model that calls tools.")] = None,
    user: options.User = None,
    judge: options.Judge = None,
    writer: Annotated[
        str | None, Option(metavar="M", help="The model that words tasks and varies queries.")
    ] = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    template: Annotated[
        str | None, Option(metavar="T", help="The prompt format that the agent is given.")
    ] = None,
    temperature: options.Temperature = None,
    max_tokens: options.MaxTokens = None,
    max_steps: options.MaxSteps = None,
    concurrency: options.Concurrency = None,
    engine: options.Engine = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache: options.Cache = None,
    max_cost: options.MaxCost = None,
    dry_run: options.DryRun = False,
) -> None:
    """Make conversation tapes: from planned tasks, or from your queries."""
    flags = options.settings_among(locals())
    from tool_simulation.pipelines.engine import execute
    from tool_simulation.pipelines.generate import generation_job
    from tool_simulation.pipelines.project import Project

    project = Project.open(**flags)
    if count := len(project.tools.warnings):
        warn(f"{count} parts of the definition were not taken as written: see toolsim tools.")
    job = generation_job(project.settings)
    if dry_run:
        show_estimate(job, project)
        return
    with progress_bar("Generating") as progress:
        run = execute(job, project, out, progress)
    _show(run)
    if not (run.summary["kept"] and run.summary["finished"]):
        raise Exit(1)


def _show(run: "Run") -> None:
    summary = run.summary
    splits = ", ".join(f"{count:,} {split}" for split, count in reversed(summary["splits"].items()))
    kept = f"Kept {summary['kept']:,} of {summary['episodes']:,} episodes in {run.path}"
    say(f"{kept} ({splits})." if splits else f"{kept}.")
    first = list(islice(run.episodes(), _EPISODES_READ))
    examples = {each.problems[0].kind: each.problems[0].reason for each in first if each.problems}
    for kind, count in summary["rejected"].items():
        say(f"  rejected {count:>5,}  {kind:<20} {one_line(examples.get(kind, ''))}".rstrip())
    if summary["stopped"] == "attempts":
        say(f"Short of {summary['wanted']:,}: the attempts ran out. {summary.get('shortfall', '')}")
    if "coverage" in summary and summary["kept"]:
        _show_plan(summary)
    show_spending(run)

    if tapes := [episode for episode in first if episode.kept]:
        sample = max(tapes, key=lambda each: (min(len(each.calls), 2), -len(each.messages)))
        say(f"\nA sample, {sample.id}:")
        show_episode(sample)
        export = ("export", run.path, "--format", "hf", "--out", run.path / "train.jsonl")
        show_next(("view", run.path), export)
    else:
        show_next(("view", run.path))


def _show_plan(summary: dict[str, Any]) -> None:
    coverage, kept = summary["coverage"], summary["kept"]
    parts = ("tools", "optional_arguments", "enum_values")
    shares = [
        f"{coverage[p]:.0%} of {p.replace('_', ' ')}" for p in parts if coverage[p] is not None
    ]
    lines = {
        "Covers": ", ".join(shares),
        "Not called": one_line(", ".join(coverage["uncovered"])),
        "Mix": ", ".join(f"{kind} {count / kept:.0%}" for kind, count in summary["mix"].items()),
        "No such task here": ", ".join(summary.get("impossible_kinds", ())),
        "Variety": f"{summary['variety']['vocabulary']:,} different words in users' turns; "
        f"{summary['several_calls']:.0%} of tapes have several calls",
    }
    for title, text in lines.items():
        if text:
            say(textwrap.fill(f"{title}: {text}.", _WIDTH, subsequent_indent="  "))
