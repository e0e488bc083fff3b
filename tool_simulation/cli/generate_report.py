"""What `toolsim generate` says about its run."""

import textwrap
from itertools import islice
from typing import Any

from tool_simulation.cli.console import say
from tool_simulation.cli.report import one_line, show_next, show_spending
from tool_simulation.core.calls import render_call
from tool_simulation.core.episode import Episode
from tool_simulation.pipelines.run import Run

_WIDTH = 100
_WRITERS = {"grammar": "the grammar", "bank": "the phrase bank", "full": "the model"}
_EPISODES_READ = 300  # to find a sample and each reason's example


def show_generation(run: Run) -> None:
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
        _show_episode(sample)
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
    wording = summary.get("wording", {})
    by_whom = ", ".join(f"{_WRITERS[route]} {count:,}" for route, count in wording.items())
    lines = {
        "Covers": ", ".join(shares),
        "Not called": one_line(", ".join(coverage["uncovered"])),
        "Mix": ", ".join(f"{kind} {count / kept:.0%}" for kind, count in summary["mix"].items()),
        "No such task here": ", ".join(summary.get("impossible_kinds", ())),
        "Worded by": by_whom if summary["model_calls"] or "bank" in wording else "",
        "Variety": f"{summary['variety']['vocabulary']:,} different words in users' turns; "
        f"{summary['several_calls']:.0%} of tapes have several calls",
    }
    for title, text in lines.items():
        if text:
            say(textwrap.fill(f"{title}: {text}.", _WIDTH, subsequent_indent="  "))


def _show_episode(episode: Episode) -> None:
    for message in episode.messages[len(episode.task.context) :]:
        lines = [("agent" if message.role == "assistant" else "user", message.text)]
        lines += [("call", render_call(call)) for call in message.calls]
        lines += [("result", message.result.text)] if message.result else []
        for speaker, text in lines:
            if text:
                say(f"  {speaker:<7} {one_line(text)}")
