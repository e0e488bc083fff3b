"""What a world invents in play, kept so that a stored task gets it again in any release."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

import msgspec


class Memory:
    """Reads and adds to `made_up`, whose keys are digests of occasions. None keeps nothing."""

    def __init__(self, made_up: dict[str, Any] | None) -> None:
        self._made_up = made_up
        self.inventions = 0

    def recall(
        self, occasion: Any, invent: Callable[[], Any], fits: Callable[[Any], bool] = bool
    ) -> Any:
        if self._made_up is None:
            return invent()
        if (key := _digest(occasion)) not in self._made_up:
            return self._made_up.setdefault(key, invent())
        return self._made_up[key] if fits(self._made_up[key]) else invent()

    def reply(self, occasion: Any, write: Callable[[], Any]) -> Any:
        """Only a reply that adds to `inventions` is kept: any other follows from the records."""
        if self._made_up and (key := _digest(occasion)) in self._made_up:
            return msgspec.to_builtins(self._made_up[key])
        before, reply = self.inventions, write()
        if self._made_up is not None and self.inventions > before:
            self._made_up[_digest(occasion)] = msgspec.to_builtins(reply)
        return reply


def _digest(occasion: Any) -> str:
    # Stored tasks hold these, so neither this nor the form of an occasion may change.
    plain = msgspec.to_builtins(occasion, str_keys=True)
    return sha256(msgspec.json.encode(plain, order="sorted")).hexdigest()[:12]
