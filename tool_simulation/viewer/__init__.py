"""A page on which to read runs, review their tapes and compare them."""

from collections.abc import Sequence
from pathlib import Path
from typing import overload

from tool_simulation.core.utils.local_server import LocalServer
from tool_simulation.pipelines.run import Run
from tool_simulation.viewer.library import Library
from tool_simulation.viewer.report import write_report
from tool_simulation.viewer.server import start_server

_Templates = str | Path | Sequence[str | Path]


@overload
def view(
    *runs: Run | str | Path, html: None = None, port: int = 0, template: _Templates = ()
) -> LocalServer: ...
@overload
def view(*runs: Run | str | Path, html: str | Path, template: _Templates = ()) -> Path: ...
def view(
    *runs: Run | str | Path,
    html: str | Path | None = None,
    port: int = 0,
    template: _Templates = (),
) -> LocalServer | Path:
    """Starts a server in the background, which has a `url` and stops on `close()` or `with`.

    With `html`, writes one self-contained report there instead, and returns its path.
    `template` names prompt formats to offer beside the built-in ones.
    """
    templates = [template] if isinstance(template, str | Path) else template
    library = Library([Run(run) for run in runs], templates)
    return start_server(library, port) if html is None else write_report(library, Path(html))
