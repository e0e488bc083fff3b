"""Opens a model by its name, with retries, metering and the cache around it."""

from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from tool_simulation.core.cache import Cached, default_cache
from tool_simulation.core.errors import InputError
from tool_simulation.core.hosted.endpoint import SERVICES, find_endpoint, server_url
from tool_simulation.core.hosted.provider import Provider
from tool_simulation.core.hosted.retry import Retrying
from tool_simulation.core.metering import Meter, Metered
from tool_simulation.core.model_instance import Model, ModelSettings
from tool_simulation.core.prices import price

__all__ = ["Meter", "Metered", "default_cache", "open_model", "price"]


def open_model(
    settings: ModelSettings | str, *, cache: Path | None = None, meter: Meter | None = None
) -> Model:
    """Checks the name, the key and the extra at once. No connection is made before a request."""
    settings = ModelSettings(settings) if isinstance(settings, str) else settings
    meter = meter or Meter()
    provider, _, name = settings.name.partition("/")
    if not name.strip() or provider not in (*SERVICES, "local"):
        raise InputError(
            f"Unknown model {settings.name!r}. Write openai/NAME (for any compatible server), "
            "gemini/NAME, anthropic/NAME or local/REPO_OR_PATH."
        )
    model: Model
    if provider == "local":
        from tool_simulation.core.local_backend import LocalModel

        model = Metered(LocalModel(settings), meter)
    else:
        model = Retrying(Metered(_client(provider, settings, meter), meter), settings.retries)
    return model if cache is None else Cached(model, _identity(settings), cache, meter)


def _client(provider: str, settings: ModelSettings, meter: Meter) -> Provider:
    endpoint = find_endpoint(settings)
    from tool_simulation.core.openai_backend import OpenAIProvider

    return OpenAIProvider(settings, endpoint, meter)


def _identity(settings: ModelSettings) -> dict[str, Any]:
    """All that shapes an answer, apart from the request."""
    identity = asdict(settings)
    for harmless in ("api_key_env", "timeout", "retries", "price"):
        del identity[harmless]
    provider, _, name = settings.name.partition("/")
    if provider in SERVICES:
        return identity | {"base_url": server_url(settings)}
    # A folder can be trained again under the same name.
    files = {path.name: path.stat() for path in Path(name).expanduser().glob("*") if path.is_file()}
    return identity | {"files": {file: (s.st_size, s.st_mtime_ns) for file, s in files.items()}}
