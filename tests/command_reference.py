"""Writes docs/commands.md from the command's own help: `make docs`."""

from typer.testing import CliRunner

from tool_simulation.cli.app import COMMANDS, app


def reference():
    page = (
        "# Commands\n\nThis page is made by `make docs`. Flags override [settings](settings.md).\n"
    )
    page += (
        "Results go to stdout and progress to stderr. The exit status is 0 for success, 1 for a\n"
    )
    page += "job that failed or found problems, and 2 for a wrong call or a faulty file.\n"
    for name in COMMANDS:
        shown = CliRunner().invoke(app, [name, "--help"], terminal_width=100).output
        page += f"\n## toolsim {name}\n\n```text\n{shown}```\n"
    return page


if __name__ == "__main__":
    print(reference(), end="")
