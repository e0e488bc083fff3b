"""`toolsim view`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tool_simulation.cli.console import say, warn


def command(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="One or more runs' folders.")],
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write a self-contained report, and stop.")
    ] = None,
    template: Annotated[
        list[str] | None,
        Option(metavar="T", help="Also offer this prompt format for the training text."),
    ] = None,
    port: Annotated[int, Option(metavar="P", help="The port; by default a free one.")] = 0,
    browser: Annotated[
        bool, Option("--open/--no-open", help="Open the page in a browser, if run at a terminal.")
    ] = True,
) -> None:
    """Read, review and compare runs in a browser."""
    from tool_simulation.viewer import view

    if html:
        say(f"Wrote {view(*runs, html=html, template=template or ())}.")
        return
    server = view(*runs, port=port, template=template or ())
    say(server.url)
    sys.stdout.flush()
    warn("Only this machine can open the page. Ctrl-C stops.")
    if browser and sys.stdout.isatty():
        import webbrowser

        webbrowser.open(server.url)
    server.run_until_interrupted()
