"""`toolsim check`."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from tool_simulation.cli import options
from tool_simulation.cli.console import say


def command(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A dataset in the hf, openai or sharegpt layout.")
    ],
    template: options.Template = None,
    max_length: options.MaxLength = None,
    tokenizer: options.Tokenizer = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write a cleaned copy here.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the problems as JSON.")] = False,
) -> None:
    """Find what would go wrong in training on a dataset."""
    import msgspec

    from tool_simulation.pipelines.check import check

    findings = check(file, template=template, max_length=max_length, tokenizer=tokenizer, out=out)
    if as_json:
        say(json.dumps(msgspec.to_builtins(list(findings)), indent=2))
    else:
        for finding in findings:
            say(f"{file}:{finding.line}: {finding.problem}: {finding.detail}")
        kinds = Counter(finding.problem for finding in findings).most_common()
        counts = ", ".join(f"{count} {kind}" for kind, count in kinds)
        say(f"Checked {findings.rows} rows: {counts or 'no problems'}.")
        if out:
            say(f"Wrote {findings.clean_rows} rows to {out}.")
    if findings:
        raise Exit(1)
