"""A run's folder, for reading."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from tool_simulation.core.episode import Episode
from tool_simulation.core.errors import InputError
from tool_simulation.core.notebook import summary_html
from tool_simulation.core.task import Start, Starts
from tool_simulation.core.toolset import Tool, Toolset
from tool_simulation.core.utils.files import read_text

RUN_FORMAT = 1
MANIFEST, TOOLS, EPISODES = "run.json", "tools.json", "episodes.jsonl"
SUMMARY, REVIEWS, WORLD, RECORDS = "summary.json", "reviews.jsonl", "world.yaml", "records.jsonl"
FILES = (MANIFEST, TOOLS, EPISODES, SUMMARY, REVIEWS, WORLD, RECORDS)


class Manifest(msgspec.Struct, frozen=True):
    format: int
    command: str
    settings: dict[str, Any]
    identity: dict[str, str] = {}  # digests of what must not change while the run continues


class Review(msgspec.Struct, frozen=True):
    id: str
    kept: bool


class Run:
    """The settings, tools, episodes and summary of one `generate` or `eval`."""

    def __init__(self, path: "Run | str | Path") -> None:
        self.path: Path = path.path if isinstance(path, Run) else Path(path)
        if not (self.path / MANIFEST).is_file():
            raise InputError(f"{self.path}: not a run, as it has no {MANIFEST}.")
        version = self._load(MANIFEST, dict).get("format")
        if version != RUN_FORMAT:
            raise InputError(f"{self.path}: run format {version} needs a newer tool_simulation.")
        self.manifest: Manifest = self._load(MANIFEST, Manifest)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def _repr_html_(self) -> str:
        first = next(self.episodes(), None)
        return summary_html(repr(self), self.summary, first._repr_html_() if first else "")

    @cached_property
    def tools(self) -> Toolset:
        return Toolset(self._load(TOOLS, list[Tool]))

    @property
    def summary(self) -> dict[str, Any]:
        """Empty until the run first stops."""
        return self._load(SUMMARY, dict) if (self.path / SUMMARY).exists() else {}

    def episodes(self) -> Iterator[Episode]:
        """Every episode, as stored."""
        return self._lines(EPISODES, Episode)

    def tapes(self, split: str = "all") -> Iterator[Episode]:
        """The episodes that the checks kept, or that a review kept in their stead."""
        reviews = self.reviews()
        for episode in self.episodes():
            if reviews.get(episode.id, episode.kept) and split in ("all", episode.task.split):
                yield episode

    def starts(self, split: str = "all") -> Starts:
        """The world's starting records, of the kinds that the run has needed."""
        stored = self._lines(RECORDS, Start)
        return {(each.split, each.kind): each for each in stored if split in ("all", each.split)}

    def reviews(self) -> dict[str, bool]:
        return {review.id: review.kept for review in self._lines(REVIEWS, Review)}

    def review(self, episode_id: str, *, kept: bool) -> None:
        """Overrules the checks for one episode."""
        with (self.path / REVIEWS).open("ab") as file:
            file.write(msgspec.json.encode(Review(episode_id, kept)) + b"\n")

    def _load(self, name: str, shape: Any) -> Any:
        try:
            return msgspec.json.decode(read_text(self.path / name), type=shape)
        except msgspec.DecodeError as error:
            raise InputError(f"{self.path / name}: damaged: {error}.") from error

    def _lines(self, name: str, shape: Any) -> Iterator[Any]:
        path = self.path / name
        if not path.exists():
            return
        decode = msgspec.json.Decoder(shape).decode
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    return  # still being written, or torn by a crash
                try:
                    yield decode(line)
                except msgspec.DecodeError as error:
                    raise InputError(f"{path}, line {number}: damaged: {error}.") from error
