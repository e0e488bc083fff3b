"""Questions of the Berkeley Function Calling Leaderboard (BFCL), as tasks of one reply each."""

import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from tool_simulation.core.backend import Backend
from tool_simulation.core.documents import Document, read_document
from tool_simulation.core.episode import Ending, Episode
from tool_simulation.core.errors import InputError
from tool_simulation.core.record import Call, Message, Result
from tool_simulation.core.sources import load_tools
from tool_simulation.core.task import Task, Turn
from tool_simulation.core.toolset import Toolset
from tool_simulation.stages.evaluation.bfcl_rules import NOTE, TYPES, Answer, Argument, Key
from tool_simulation.stages.evaluation.entries import Entry, entries
from tool_simulation.stages.function_calling.loop import Agent, play
from tool_simulation.stages.function_calling.users import ScriptedUser

_NUMBERING = re.compile(r"_[\d-]+$")
_OTHER_KINDS = re.compile(r"java|multi_turn|memory|web_search")


class _Said(Struct):
    role: Literal["system", "user", "assistant"]
    content: str


class _Named(Struct):
    id: str


class _Schema(Struct):
    type: str = ""
    items: "_Schema | None" = None


class _Parameters(Struct):
    properties: dict[str, _Schema] = {}
    required: list[str] = []


class _Function(Struct):
    name: str
    parameters: _Parameters = msgspec.field(default_factory=_Parameters)


class _Question(_Named):
    question: list[list[_Said]]
    function: list[dict[str, Any]]


class _Truth(_Named):
    ground_truth: list[dict[str, dict[str, list[Any]]]]


def is_bfcl(document: Document) -> bool:
    first = document.data[0] if isinstance(document.data, list) and document.data else document.data
    return isinstance(first, dict) and isinstance(first.get("question"), list)


def read_bfcl(document: Document) -> list[Task]:
    if not document.path:
        raise document.error((), "BFCL questions must be in a file, with their answers beside it.")
    answers = document.path.parent / "possible_answer" / document.path.name
    given = entries(read_document(answers)) if answers.is_file() else []
    truths = {entry.read(_Named).id: entry for entry in given}
    return [_task(entry, truths, answers) for entry in entries(document)]


async def play_one_reply(episode: Episode, agent: Agent) -> Episode:
    """Ends the episode with the agent's first message. Its calls stay as written, unanswered."""
    await play(episode, None, _WithOwnTools(agent), ScriptedUser(), NoBackend(), max_steps=1)
    while episode.messages[-1].result:
        episode.messages.pop()
    if episode.ending is Ending.OUT_OF_STEPS:
        episode.ending, episode.detail = Ending.USER_DONE, ""
    return episode


class _WithOwnTools(NamedTuple):
    """Shows the agent tools that the loop does not know, and so does not tidy its calls by."""

    agent: Agent

    async def reply(self, episode: Episode, tools: Toolset | None) -> Message:
        return await self.agent.reply(episode, Toolset(episode.task.own_tools))


class NoBackend(Backend):
    """A question has no API behind it."""

    async def answer(self, call: Call) -> Result:
        return Result.of(call, None)


def _task(entry: Entry, truths: dict[str, Entry], answers: Path) -> Task:
    category = _NUMBERING.sub("", entry.read(_Named).id)
    if _OTHER_KINDS.search(category):
        raise entry.error(f"{category} is not one of BFCL's single-turn Python categories.")
    asked = entry.read(_Question)
    if len(asked.question) != 1 or not asked.question[0]:
        raise entry.error("must hold exactly one turn.", "question")
    if "relevance" in category:
        key = Key("none" if "irrelevance" in category else "any")
    elif asked.id in truths:
        expected = truths[asked.id].read(_Truth).ground_truth
        calls = [call for each in expected for call in each.items()]
        key = Key("calls", [_answer(entry, asked, *call) for call in calls])
    else:
        raise entry.error(f"{asked.id} has no answer in {answers}.")

    *before, last = asked.question[0]
    try:
        own_tools = tuple(load_tools(asked.function))
    except InputError as error:
        raise entry.error(str(error), "function") from error
    gold = tuple(answer.call() for answer in key.answers)
    if key.expects == "any":
        gold = tuple(Answer(tool.name, {}).call() for tool in own_tools[:1])
    steps, answer = ((gold,), "") if gold else ((), "None of my tools does that.")
    return Task(
        asked.id,
        (Turn(last.content, steps, answer, "answer" if gold else "decline"),),
        kind=category,
        split="test",
        context=tuple(Message(said.role, said.content) for said in before),
        own_tools=own_tools,
        notes={NOTE: msgspec.to_builtins(key)},
    )


def _answer(entry: Entry, asked: _Question, name: str, allowed: dict[str, list[Any]]) -> Answer:
    # A question with one function expects that one, whatever its answer calls it.
    names = [each.get("name") for each in asked.function]
    named = [number for number, each in enumerate(names) if each == name or len(names) == 1]
    if not named:
        raise entry.error(f"lacks {name}, which the answer calls.", "function")
    function = entry.document.convert(_Function, *entry.keys, "function", named[0])
    properties, required = function.parameters.properties, function.parameters.required
    arguments = {}
    for argument in [*allowed, *required]:
        schema = properties.get(argument, _Schema())
        kind, items = schema.type, schema.items.type if schema.items else ""
        if not all(each in ("", *TYPES) for each in (kind, items)):
            raise entry.error(f"{name}'s {argument} has a type that BFCL does not.", "function")
        items = items if kind in ("array", "tuple") else ""
        arguments[argument] = Argument(allowed.get(argument, []), kind, items, argument in required)
    return Answer(function.name, arguments)
