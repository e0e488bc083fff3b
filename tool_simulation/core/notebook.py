"""Escaped HTML for notebooks. It names no text colour, so it suits light and dark themes."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from tool_simulation.core.record import Message, to_json

_TEXT = "white-space:pre-wrap;overflow-wrap:anywhere;text-align:left"
_BOX = f"{_TEXT};margin:4px 0;padding:6px 10px;border-radius:8px;max-width:56em"
_TINTS = {"user": "#6b76e626", "problem": "#e26a7733"}
_NEUTRAL = "#8881"


def conversation_html(
    title: str, messages: Sequence[Message], problems: Sequence[tuple[int | None, str, str]]
) -> str:
    """Each problem is the index of the message that it concerns, its kind and its reason."""

    def problems_at(places: Iterable[int | None]) -> Iterable[str]:
        return (_box(kind, why, "problem") for at, kind, why in problems if at in places)

    parts = [f"<b>{escape(title)}</b>"]
    for number, message in enumerate(messages):
        parts += [*_message(message), *problems_at([number])]
    parts += problems_at({at for at, _, _ in problems} - set(range(len(messages))))
    return _block("".join(parts))


def summary_html(title: str, summary: dict[str, Any], example: str) -> str:
    """A run's main figures, above the HTML of one of its episodes."""
    rows: list[tuple[str, str]] = [
        (key, f"{summary[key]:,}") for key in ("episodes", "kept") if key in summary
    ]
    for key in ("splits", "rejected", "mix"):
        rows.append((key, ", ".join(f"{name} {n:,}" for name, n in summary.get(key, {}).items())))
    for standing in summary.get("contenders", ()):
        score = "{passed:,} passed, {scored:,} of {episodes:,} scored".format(**standing)
        if interval := standing["interval"]:
            score += ": {:.1%} (95% interval {:.1%} to {:.1%})".format(
                standing["pass_rate"], *interval
            )
        rows.append((standing["name"], score))
    cells = "".join(
        f'<tr><th style="{_TEXT}">{escape(name)}</th><td style="{_TEXT}">{escape(value)}</td></tr>'
        for name, value in rows
        if value
    )
    return _block(f"<b>{escape(title)}</b><table>{cells}</table>{example}")


def _message(message: Message) -> Iterable[str]:
    if result := message.result:
        yield _folded(f"{'error' if result.error else 'result'} of {result.name}", result.text)
    elif message.role == "system":
        yield _folded("system", message.text)
    elif message.text or not message.calls:
        yield _box("agent" if message.role == "assistant" else "user", message.text, message.role)
    for call in message.calls:
        arguments = ", ".join(f"{name}={to_json(value)}" for name, value in call.arguments.items())
        yield _box("call", call.raw if call.problem else f"{call.name}({arguments})", "call")


def _box(label: str, text: str, tone: str) -> str:
    font = "monospace" if tone == "call" else "inherit"
    style = f"{_BOX};background:{_TINTS.get(tone, _NEUTRAL)};font-family:{font}"
    return f'<div style="{style}"><b>{escape(label)}</b>  {escape(text)}</div>'


def _folded(label: str, text: str) -> str:
    body = f'<pre style="{_TEXT}">{escape(text)}</pre>'
    return f'<details style="{_BOX};opacity:.75"><summary>{escape(label)}</summary>{body}</details>'


def _block(html: str) -> str:
    # Without these classes, a notebook reads what stands between two prices as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
