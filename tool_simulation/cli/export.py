"""`toolsim export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tool_simulation.cli.console import say

Template = Annotated[
    str | None,
    Option(
        metavar="T",
        help="The prompt format: a Hub name, a model's folder, a Jinja file, gemma, llama, "
        "sdk-gemma, sdk-llama, sdk-hammer or functiongemma.",
    ),
]
MaxLength = Annotated[int | None, Option(metavar="N", help="The most tokens in one row.")]
Tokenizer = Annotated[
    str | None, Option(metavar="MODEL", help="Counts the tokens, if the template has none.")
]


def command(
    run: Annotated[Path, Argument(metavar="RUN", help="A run's folder.")],
    out: Annotated[Path, Option(metavar="FILE", help="The file to write. .parquet for Parquet.")],
    format: Annotated[
        str, Option(metavar="F", help="hf, text, tfrecord, openai, gemini, sharegpt or dpo.")
    ] = "hf",
    split: Annotated[str, Option(metavar="train|test|all", help="Which tapes to take.")] = "train",
    template: Template = None,
    max_length: MaxLength = None,
    tokenizer: Tokenizer = None,
    card: Annotated[bool, Option("--card", help="Write a dataset card beside the file.")] = False,
) -> None:
    """Write a run's tapes as a training file."""
    from tool_simulation.pipelines.export import export

    done = export(
        run,
        out,
        format=format,
        split=split,
        template=template,
        max_length=max_length,
        tokenizer=tokenizer,
        card=card,
    )
    say(f"Wrote {done.rows} rows from {done.episodes} episodes (split: {split}) to {done.path}.")
    if done.template:
        say(f"Each was proven against the template {done.template}.")
    for change, count in done.adapted.most_common():
        say(f"Adapted {count}: {change.replace('_', ' ')}.")
    for kind, count in done.left_out.most_common():
        say(f"Left out {count}: {kind.replace('_', ' ')}. The first is {done.examples[kind]}")
