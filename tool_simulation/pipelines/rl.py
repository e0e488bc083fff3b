"""A run as a reinforcement-learning environment for TRL's GRPO, scored as `eval` scores."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import dropwhile
from pathlib import Path
from typing import Any

import msgspec

from tool_simulation.core.episode import Episode
from tool_simulation.core.errors import InputError, import_extra
from tool_simulation.core.formats import load_format
from tool_simulation.core.formats.chat import declare, to_chat
from tool_simulation.core.formats.dialects import read_calls
from tool_simulation.core.record import Call, Message, to_json
from tool_simulation.core.toolset import Tool, Toolset
from tool_simulation.core.utils.bridge import wait
from tool_simulation.pipelines.project import Project
from tool_simulation.pipelines.run import Run
from tool_simulation.stages.evaluation.scoring import expects_something, score_episode
from tool_simulation.stages.exports.proof import load_tokenizer
from tool_simulation.stages.function_calling.loop import refusal


class Gym:
    """The prompts, the reward and the environments of a run's planned tasks.

    With a `template`, a row is one agent message: a rendered prompt, for any model. Without one,
    a row is a whole turn, and the trainer runs the tools through `environments`.
    """

    def __init__(
        self, run: Run | str | Path, *, template: str | Path | None = None, split: str = "train"
    ) -> None:
        run = Run(run)
        self._project = Project.of_run(run, split)
        self._format = load_format(template) if template else None
        self._tapes = {tape.id: tape for tape in run.tapes(split) if expects_something(tape.task)}
        if not self._tapes:
            raise InputError(f"{run.path}: has no planned tasks in the {split} split to score.")

    def dataset(self) -> Any:
        """The `train_dataset`. `episode` and `at` say which message of a tape a row asks for."""
        datasets = import_extra("datasets", "train")
        rows = []
        for tape in self._tapes.values():
            tools = self._tools(tape)
            for at in range(len(tape.task.context) + 1, len(tape.messages)):
                if tape.messages[at].role != "assistant":
                    continue
                before, row = tape.messages[:at], {"episode": tape.id, "at": at}
                if self._format:
                    rows.append(row | {"prompt": self._format.prompt(before, tools)})
                elif before[-1].role == "user":
                    rows.append(row | {"prompt": to_chat(before), "environment": _label(tools)})
        features = {"episode": datasets.Value("string"), "at": datasets.Value("int64")}
        if self._format:
            features["prompt"] = datasets.Value("string")
        else:
            features["prompt"] = datasets.List(datasets.Json())
            features["environment"] = datasets.Value("string")
        return datasets.Dataset.from_list(rows, features=datasets.Features(features))

    def reward(
        self,
        completions: Sequence[Any],
        episode: Sequence[str],
        at: Sequence[int],
        completion_ids: Sequence[Sequence[int]] | None = None,
        **_: Any,
    ) -> list[float | None]:
        """1 if the task passes with the completion in the tape's place, else 0.

        None if the episode could not be scored through no fault of the model's.
        """
        if completion_ids is not None and self._tokenizer:
            # The trainer's own decoding drops special tokens, and some formats mark calls so.
            completions = self._tokenizer.decode_batch(completion_ids, skip_special_tokens=False)
        places = zip(completions, episode, at, strict=True)
        return [wait(self._score(self._tapes[id], at, said)) for said, id, at in places]

    @cached_property
    def environments(self) -> dict[str, Callable[[], Any]]:
        """The `environment_factory`: one for each list of tools that a task offers."""
        offers = {_label(tools): tools for tools in map(self._tools, self._tapes.values())}
        return {label: self._environment_factory(tools) for label, tools in offers.items()}

    def _environment_factory(self, tools: Toolset) -> Callable[[], Any]:
        # TRL lists a class's methods, and then takes them from the instance. There they are
        # declarations that can be called, so that names and schemas reach the model unchanged.
        slots = {f"tool_{number:05}": tool for number, tool in enumerate(tools)}
        kind = type("Environment", (_Environment,), dict.fromkeys(slots, lambda self: None))
        return lambda: kind(self._project, self._tapes, slots)

    @cached_property
    def _tokenizer(self) -> Any:
        return self._format and load_tokenizer(self._format.own.name)

    def _tools(self, tape: Episode) -> Toolset:
        return tape.task.tools(self._project.tools)

    async def _score(self, tape: Episode, at: int, completion: Any) -> float | None:
        rest = tape.messages[at + 1 :]
        if self._format:
            said = [self._format.parse(completion, self._tools(tape))]
            if any(refusal(call, self._tools(tape)) for call in said[0].calls):
                return 0.0  # the tape's next message is no answer to this call's error
            replaces_turn = not said[0].calls
        else:
            said = [_message(entry) for entry in completion if entry["role"] == "assistant"]
            replaces_turn = True
        if replaces_turn:
            rest = list(dropwhile(lambda message: message.role != "user", rest))
        if said[-1].calls and (replaces_turn or not tape.messages[at].calls):
            rest = []  # it never handed back to the user
        script = [*tape.messages[len(tape.task.context) : at], *said, *rest]
        played = await self._project.play(tape.task, _Script(script), id=tape.id)
        verdict = score_episode(played, self._project.tools).verdict
        return {"passed": 1.0, "failed": 0.0}.get(verdict)


class _Script:
    """An agent that says the given messages, and then nothing."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self._rest = (message for message in messages if message.role == "assistant")

    async def reply(self, episode: Episode, tools: Toolset | None) -> Message:
        return next(self._rest, Message("assistant"))


class _Environment:
    """One rollout's backend."""

    def __init__(self, project: Project, tapes: dict[str, Episode], slots: dict[str, Tool]) -> None:
        self._project, self._tapes = project, tapes
        vars(self).update({slot: _CallableTool(tool, self._answer) for slot, tool in slots.items()})

    def reset(self, episode: str, at: int, **_: Any) -> None:
        tape = self._tapes[episode]
        self._tools = tape.task.tools(self._project.tools)
        own = msgspec.structs.replace(tape.task, made_up=dict(tape.task.made_up or {}))
        self._backend = self._project.backend(own)
        for message in tape.messages[len(tape.task.context) : at]:
            for call in message.calls:
                self._answer(call)

    def _answer(self, call: Call) -> str:
        result = refusal(call, self._tools) or wait(
            self._backend.answer(self._tools.normalise(call))
        )
        return result.text


class _CallableTool(dict[str, Any]):
    def __init__(self, tool: Tool, answer: Callable[[Call], str]) -> None:
        super().__init__(declare(tool))
        self.__name__, self._answer = tool.name, answer

    def __call__(self, /, **arguments: Any) -> str:
        return self._answer(Call(self.__name__, arguments))


def _label(tools: Toolset) -> str:
    return hashlib.sha256(msgspec.json.encode(list(tools))).hexdigest()[:16]


def _message(entry: dict[str, Any]) -> Message:
    functions = [call.get("function", call) for call in entry.get("tool_calls") or ()]
    calls = [call for function in functions for call in read_calls(to_json(function))]
    return Message("assistant", entry.get("content") or "", tuple(calls))
