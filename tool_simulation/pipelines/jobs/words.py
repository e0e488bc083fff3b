"""Chooses and runs the wording of planned tasks: the grammar, a phrase bank or full writing."""

import asyncio
from pathlib import Path
from random import Random

from tool_simulation.core.episode import EpisodeOver
from tool_simulation.core.errors import InputError, ToolsimError
from tool_simulation.pipelines.project import Project
from tool_simulation.stages.data_generation.phrase_bank import BankFile, PhraseBank, read_bank
from tool_simulation.stages.data_generation.phrase_bank_writer import BankWriter
from tool_simulation.stages.data_generation.plan import Lines, Plan
from tool_simulation.stages.data_generation.planning.goals import Pools
from tool_simulation.stages.data_generation.planning.planner import Planner
from tool_simulation.stages.data_generation.queries import load_queries
from tool_simulation.stages.data_generation.wording import Grammar, check_wording
from tool_simulation.stages.data_generation.writing import Writer

BANK_FILE = "phrases.yaml"


class Words:
    def __init__(self, project: Project) -> None:
        self._project, settings = project, project.settings
        self.grammar, self._model = Grammar(project.tools), project.model("writer")
        english = (settings.language or "en").lower().partition("-")[0] in ("en", "english")
        self.language = None if english else settings.language

        self._path = Path(settings.phrases or (project.folder or Path()) / BANK_FILE)
        # A file in the working folder may be another API's, so it counts only when asked for.
        has_bank = bool(settings.phrases or (project.folder and self._path.exists()))
        self.route = settings.wording
        if self.route == "auto":
            self.route = "full" if self._model else "bank" if has_bank else "grammar"
        if self.language and (self.route != "full" or not self._model):
            raise InputError(
                f"Only a model can write in {self.language}: add --model, with --wording full."
            )
        if not self._model and self.route == "full":
            raise InputError("--wording full needs a model to write: add --model or --writer.")
        if not self._model and self.route == "bank" and not self._path.exists():
            raise InputError(f"{self._path}: no such phrase bank. Add --model to have one written.")

        uses_bank = self.route == "bank" or (has_bank and self.route == "full")
        exists = uses_bank and self._path.exists()
        self._file = read_bank(self._path, project.tools) if exists else BankFile()
        self._bank = PhraseBank(self._file)
        self._writer = None
        if self._model and self.route == "full":
            style = (
                [query.text for query in load_queries(settings.queries)] if settings.queries else []
            )
            self._writer = Writer(self._model, self.language, style)

    @property
    def pools(self) -> Pools:
        return self._bank.pools

    async def complete_bank(self, planner: Planner) -> bool:
        """Has the model write the entries that the bank lacks, and says whether there were any."""
        project = self._project
        missing = [tool.name for tool in project.tools if tool.name not in self._file.tools]
        if not (self._model and self.route == "bank" and missing):
            return False
        writer = BankWriter(self._model, planner, self.grammar)
        at_once = project.settings.concurrency
        for start in range(0, len(missing), at_once):
            names = missing[start : start + at_once]
            try:
                entries = await asyncio.gather(*map(writer.write, names))
            except EpisodeOver as over:
                raise ToolsimError(f"{self._path}: the writer failed: {over}") from over
            self._file.tools.update(zip(names, entries, strict=True))
            if not project.rehearsal:
                self._file.save(self._path)
        self._bank = PhraseBank(self._file)
        return True

    async def improve(
        self, plan: Plan, draft: list[Lines], persona: str, rng: Random
    ) -> tuple[list[Lines], list[str]]:
        """The words that replace the grammar's draft, and what the wording check finds wrong."""
        lines = draft
        if self._writer:
            lines = await self._writer.write(plan, draft, persona, rng)
        elif self.route == "bank":
            lines = self._bank.reword(plan, draft, rng)
        problems = check_wording(plan, lines, self.language)
        return lines if len(lines) == len(draft) else draft, problems
