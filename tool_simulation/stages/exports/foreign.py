"""A row in the hf, openai or sharegpt layout, read into the neutral record."""

from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw

from tool_simulation.core.errors import InputError
from tool_simulation.core.formats import Unfit
from tool_simulation.core.record import Call, Message, Result, Role, to_json
from tool_simulation.core.sources import load_tools
from tool_simulation.core.toolset import Toolset

_COLUMNS = ("messages", "conversations", "prompt", "completion", "chosen")
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "function_call"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython", "observation"), "tool"),
}
_decode_fields = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_turns = msgspec.json.Decoder(list[dict[str, Any]]).decode
_decode_tools = msgspec.json.Decoder(list[Raw] | str | None).decode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


class Row:
    """Raises `Unfit` if it cannot be read at all. Lesser faults gather in `problems`.

    `as_text` says whether the file's layout has arguments as JSON text; None if that is unknown.
    """

    def __init__(self, data: bytes, as_text: bool | None = None) -> None:
        self.problems: list[Unfit] = []
        self.messages: list[Message] = []
        self.trained: list[bool] = []  # for each message
        self.in_openai_shape: list[bool] = []  # for each call
        self._as_text, self._waiting = as_text, list[Call]()
        try:
            self._fields = _decode_fields(data)
            data.decode()  # the columns that are not read here must be UTF-8 too
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise Unfit("not_json", f"Not a JSON object: {error}.") from error
        try:
            self._read()
        except (TypeError, UnicodeError, RecursionError, msgspec.DecodeError) as error:
            raise Unfit("malformed_row", f"{error}.") from error

    @property
    def is_whole_conversation(self) -> bool:
        """Whether a trainer renders it in one piece and trains on all of the agent's turns."""
        return "messages" in self._columns and not self._as_text

    def key(self) -> int:
        """The same for rows that hold the same, however their JSON is spaced and ordered."""
        others = [self._fields.get(name) for name in ("system", "chosen", "rejected")]
        declared = [digest for _, digest in self._declared]
        return hash(_encode_sorted([self._columns, others, declared]))

    def mended(self) -> bytes:
        """The row with its arguments encoded as the layout wants them."""
        return msgspec.json.encode({**self._fields, **self._columns})

    def checker(self, name: str) -> Toolset:
        """A set with the named tool's compiled validator, which rows share."""
        return next((alone for alone, _ in self._declared if name in alone), self.tools)

    def _read(self) -> None:
        fields = self._fields
        names = [name for name in _COLUMNS if bytes(fields.get(name, b""))[:1] == b"["]
        if not names:
            raise Unfit("unknown_layout", 'It has no list of "messages" or "conversations".')
        names = names[:1] if names[0] in _COLUMNS[:2] else names
        self._columns = {name: _decode_turns(fields[name]) for name in names}
        if "system" in fields and (system := msgspec.json.decode(fields["system"])):
            self._add(Message("system", _text(system)), trained=False)
        for name, turns in self._columns.items():
            for turn in turns:
                self._read_turn(turn, trained=name != "prompt" and turn.get("weight") != 0)
        if "conversations" in self._columns:
            self._read_sharegpt_end()
        if self.messages and self.messages[-1].result:  # a row may end with its calls instead
            self._report_unanswered()
        chosen, rejected = self._columns.get("chosen"), fields.get("rejected")
        if chosen and rejected and chosen == msgspec.json.decode(rejected):
            self._report("same_turn", "The chosen and the rejected turn are the same.")
        listed = _decode_tools(fields.get("tools") or fields.get("functions") or b"null")
        if isinstance(listed, str):
            listed = _decode_tools(listed or "null")
        self._declared = [_declared(bytes(tool)) for tool in listed or ()]
        self.tools = Toolset(tool for alone, _ in self._declared for tool in alone)
        if len(self.tools) < len(self._declared):
            self._report("invalid_tool", "Two of its tools have the same name.")

    def _read_turn(self, turn: dict[str, Any], *, trained: bool) -> None:
        speaker = turn.get("role") or turn.get("from")
        if not (role := _ROLES.get(str(speaker))):
            raise Unfit("malformed_row", f"A message has the unknown role {speaker!r}.")
        text = _text(turn.get("content", turn.get("value")))
        if role == "tool":
            self._read_result(turn, text, answers_all=speaker == "observation")
            return
        self._report_unanswered()
        if speaker == "function_call":
            calls, text = self._sharegpt_calls(turn, text), ""
        else:
            listed = turn.get("tool_calls") or filter(None, [turn.get("function_call")])
            if isinstance(listed, str | dict):
                raise Unfit("malformed_row", "A message's tool_calls must be a list.")
            calls = [self._read_call(call, self._as_text) for call in listed]
        calls = [msgspec.structs.replace(c, id=c.id or f"#{n}") for n, c in enumerate(calls)]
        if len({call.id for call in calls}) < len(calls):
            self._report("repeated_call_id", "Two calls of one turn have the same id.")
        self._waiting = calls
        self._add(Message(role, text, tuple(calls)), trained=trained and role == "assistant")

    def _sharegpt_calls(self, turn: dict[str, Any], text: str) -> list[Call]:
        try:
            data = msgspec.json.decode(text)
        except msgspec.DecodeError as error:
            return [Call("", problem=f"A function_call is not JSON: {error}.", raw=text)]
        calls = [self._read_call(c, False) for c in (data if isinstance(data, list) else [data])]
        turn["value"] = to_json(data)
        return calls

    def _read_call(self, entry: Any, as_text: bool | None) -> Call:
        function = (entry.get("function") or entry) if isinstance(entry, dict) else None
        if not (isinstance(function, dict) and isinstance(name := function.get("name"), str)):
            return Call("", problem="A call has no name.")
        arguments, layers, call_id = function.get("arguments"), 0, str(entry.get("id") or "")
        try:
            while isinstance(arguments, str):
                arguments, layers = msgspec.json.decode(arguments or "{}"), layers + 1
        except msgspec.DecodeError as error:
            return Call(name, id=call_id, problem=f"{name}: its arguments are not JSON: {error}.")
        arguments = {} if arguments is None else arguments
        if not isinstance(arguments, dict):
            return Call(name, id=call_id, problem=f"{name}: its arguments are not an object.")
        openai_shape = bool(layers and (call_id or function is entry))
        self.in_openai_shape.append(openai_shape)
        wanted = openai_shape if as_text is None else as_text
        if layers != wanted and "arguments" in function:
            kind = "double_encoded" if layers else "not_encoded"
            shape = "JSON text, encoded once" if wanted else "an object"
            self._report(kind, f"{name}: its arguments must be {shape}.")
            function["arguments"] = to_json(arguments) if wanted else arguments
        return Call(name, arguments, call_id)

    def _read_result(self, turn: dict[str, Any], text: str, *, answers_all: bool) -> None:
        waiting, call_id = self._waiting, turn.get("tool_call_id")
        if call_id and waiting and not waiting[0].id.startswith("#"):
            answered = [call for call in waiting if call.id == str(call_id)][:1]
        else:
            named = [call for call in waiting if call.name == turn.get("name")]
            answered = waiting if answers_all else (named or waiting)[:1]
        if not answered:
            self._report("stray_result", "A result answers no call.")
        self._waiting = [call for call in waiting if call not in answered]
        value = turn["content"] if isinstance(turn.get("content"), dict) else text
        for call in answered:
            self._add(Message("tool", result=Result.of(call, value)), trained=False)

    def _read_sharegpt_end(self) -> None:
        turns = self._columns["conversations"]
        if isinstance(chosen := msgspec.json.decode(self._fields.get("chosen", b"null")), dict):
            self._read_turn(chosen, trained=True)  # a pair keeps its last turn apart
            turns = [*turns, chosen]
        roles = [_ROLES[turn.get("role") or turn["from"]] for turn in turns]
        sides = [role == "assistant" for role in roles if role != "system"]
        if sides != [False, True] * (len(sides) // 2):
            self._report(
                "out_of_turn", "The two sides must take turns, and the agent's comes last."
            )

    def _report_unanswered(self) -> None:
        for call in self._waiting:
            self._report("unanswered_call", f"{call.name} gets no result.")

    def _add(self, message: Message, *, trained: bool) -> None:
        self.messages.append(message)
        self.trained.append(trained)

    def _report(self, kind: str, detail: str) -> None:
        self.problems.append(Unfit(kind, detail))


def _text(content: Any) -> str:
    if isinstance(content, list) and all(isinstance(p, dict) and "type" in p for p in content):
        return "".join(str(part.get("text", "")) for part in content)
    return content if isinstance(content, str) else "" if content is None else to_json(content)


@lru_cache(maxsize=2048)
def _declared(data: bytes) -> tuple[Toolset, int]:
    """One tool as a set of its own, and a digest of it. Rows repeat their tools."""
    declaration = msgspec.json.decode(data)
    try:
        return load_tools([declaration]), hash(_encode_sorted(declaration))
    except InputError as error:
        raise Unfit("invalid_tool", str(error).partition(": ")[2].removeprefix("[0].")) from error
