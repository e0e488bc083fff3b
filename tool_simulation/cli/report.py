"""What the commands say about a run."""

import shlex
from typing import TYPE_CHECKING

from tool_simulation.cli.console import say, table
from tool_simulation.cli.progress import describe_usage, dollars
from tool_simulation.core.utils.hints import shortened

if TYPE_CHECKING:
    from tool_simulation.pipelines.jobs.job import Job
    from tool_simulation.pipelines.project import Project
    from tool_simulation.pipelines.run import Run

_WIDEST_LINE = 200


def show_spending(run: "Run") -> None:
    """Models' use, what providers made us change, and why the run stopped short, if it did."""
    import msgspec

    from tool_simulation.core.record import Usage

    summary = run.summary
    used = describe_usage(msgspec.convert(summary["usage"], Usage))
    cached = f"{summary['cache_hits']:,} answers from the cache" if summary["cache_hits"] else ""
    if used or cached:
        say(f"Used: {'; '.join(filter(None, (used, cached)))}.")
    for note in summary["notes"]:
        say(f"Note: {note}")
    if summary["stopped"] == "max_cost":
        say("Stopped at --max-cost. Raise it, and the same command continues the run.")
    if outages := summary["rejected"].get("model_unavailable"):
        say(f"{outages:,} episodes got no answer from a model. The same command plays them again.")


def show_estimate(job_class: "type[Job]", project: "Project") -> None:
    from tool_simulation.pipelines.engine.estimate import estimate

    guess = estimate(job_class, project)
    say(f"{guess.episodes:,} episodes, if every one is kept. Nothing was called or written.")
    rows = [
        (name, f"{use.calls:,}", f"{use.input_tokens:,}", f"{use.output_tokens:,}", cost)
        for name, use in guess.usage.items()
        for cost in ["price unknown" if use.cost is None else dollars(use.cost)]
    ]
    if rows:
        table(("Model", "Calls", "Input tokens", "Output tokens", "Cost, roughly"), rows)
    else:
        say("No model is needed, so it costs nothing.")


def show_next(*commands: tuple[object, ...]) -> None:
    say("\nNext:")
    for command in commands:
        say(f"  toolsim {shlex.join(map(str, command))}")


def one_line(text: str) -> str:
    return shortened(" ".join(text.split()), _WIDEST_LINE)
