"""The one HTML page, with its styles and scripts inside it."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

import msgspec

# The scripts are joined into one module, in this order.
_SCRIPTS = ("dom", "source", "charts", "overview", "chat", "browser", "episodes", "compare", "app")
_STYLES = ("base", "charts", "episodes")


def page(report: object = None) -> bytes:
    """With a `report`, the page holds its data and may ask nothing of any server."""
    style = "".join(_asset(f"{name}.css") for name in _STYLES)
    script = "".join(_asset(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    if report is None:
        policy += "; connect-src 'self'"
    data = msgspec.json.encode(report).decode().replace("<", "\\u003c")
    return _asset("page.html").format(policy=policy, style=style, script=script, data=data).encode()


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
