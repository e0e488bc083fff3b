"""Multi-line strings that keep the code's indentation."""


def trim_margin(text: str) -> str:
    """Drops each line's leading blanks and `|`, and joins a `>` line to the one before."""
    lines: list[str] = []
    for line in map(str.lstrip, text.split("\n")):
        if line.startswith(">"):
            lines.append(f"{lines.pop() if lines else ''} {line[1:]}")
        else:
            lines.append(line.removeprefix("|"))
    return "\n".join(lines).strip()
