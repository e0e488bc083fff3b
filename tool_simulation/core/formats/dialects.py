"""The ways in which models write calls, and how each is read. Nothing here runs what it reads."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Any

import msgspec

from tool_simulation.core.calls import parse_calls
from tool_simulation.core.formats.controls import BAR
from tool_simulation.core.record import Call, Message
from tool_simulation.core.toolset import Toolset

# Reads the calls that follow an opener, and says where they end. Raises ValueError.
Reader = Callable[[re.Match[str], Toolset | None], tuple[list[Call], int]]
_UNREADABLE = (ValueError, RecursionError, msgspec.DecodeError)
_NAME = r"[\w.:/-]{1,128}"


class Dialect:
    def __init__(self, name: str, opener: str, read: Reader, closer: str = "") -> None:
        self.name, self._read = name, read
        self._opener = re.compile(opener, re.MULTILINE)
        self._closer = re.compile(rf"(?:\s*(?:{closer}))*" if closer else "")

    def parse(self, text: str, tools: Toolset | None = None) -> Message:
        """A model's text as a message. A call that cannot be read becomes one with a problem."""
        words, calls, at = [], [], 0
        while opened := self._opener.search(text, at):
            words.append(text[at : opened.start()])
            try:
                found, end = self._read(opened, tools)
            except _UNREADABLE as error:
                calls.append(_malformed(text[opened.start() :], error))
                at = len(text)
                break
            calls += found
            closed = self._closer.match(text, end)
            at = closed.end() if closed else end
        said = "\n".join(filter(None, map(str.strip, [*words, text[at:]])))
        return Message("assistant", said, tuple(calls))


def read_calls(text: str) -> list[Call]:
    """The calls in a text that holds nothing else, as Python or as JSON."""
    try:
        return parse_calls(text)
    except _UNREADABLE as error:
        return [_malformed(text, error)]


def _malformed(raw: str, error: Exception) -> Call:
    named = re.search(rf'(?:"name"\s*:\s*"|call:|function=)({_NAME})|({_NAME})\(', raw[:400])
    name = named[1] or named[2] if named else ""
    return Call(name, problem=f"The call could not be read: {error}", raw=raw)


def _named(name: str, arguments: str) -> list[Call]:
    return [Call(name, msgspec.json.decode(arguments, type=dict))]


def _read_json(opened: re.Match[str], tools: Toolset | None) -> tuple[list[Call], int]:
    text, start = opened.string, opened.end()
    end = json.JSONDecoder(strict=False).raw_decode(text, start)[1]
    if opened.lastgroup:
        return _named(opened[opened.lastgroup], text[start:end]), end
    return parse_calls(text[start:end]), end


def _python_until(closer: str) -> Reader:
    ends = re.compile(rf"{closer}|\Z")

    def read(opened: re.Match[str], tools: Toolset | None) -> tuple[list[Call], int]:
        text, start = opened.string, opened.end()
        # A closer may also stand inside a string, so the first few are tried in turn.
        for end in islice(ends.finditer(text, start), 32):
            with suppress(ValueError):
                return parse_calls(text[start : end.start()]), end.end()
        return parse_calls(text[start:].rstrip("`\n ")), len(text)

    return read


_BRACES_TOKEN = re.compile(r'(<escape>|<\|"\|>)(.*?)\1|([{}\[\],:])|([^{}\[\],:<]+)|(.)', re.DOTALL)


def _read_braces(opened: re.Match[str], tools: Toolset | None) -> tuple[list[Call], int]:
    """Gemma's syntax is JSON with bare keys and a token for a quote mark, so it becomes JSON."""
    text, pieces, depth = opened.string, [], 0
    for token in _BRACES_TOKEN.finditer(text, opened.end()):
        quote, string, mark, word, _ = token.groups()
        if quote:
            pieces.append(json.dumps(string))
        elif word and text.startswith(":", token.end()):
            pieces.append(json.dumps(word.strip()))
        else:
            pieces.append(_PYTHON_WORDS.get(token[0].strip(), token[0]))
        depth += (mark == "{") - (mark == "}")
        if not depth:
            return _named(opened["name"] or "", "".join(pieces)), token.end()
    raise ValueError("its braces do not close.")


_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


def _tags(argument: str, closer: str) -> Reader:
    """Reads arguments that each stand in a tag. Only the schema can tell "4" from 4 there."""
    pattern, close = re.compile(rf"\s*{argument}", re.DOTALL), re.compile(rf"\s*{closer}")

    def read(opened: re.Match[str], tools: Toolset | None) -> tuple[list[Call], int]:
        name, at, arguments = opened["name"] or "", opened.end(), {}
        schemas = tools[name].parameters.get("properties", {}) if tools and name in tools else {}
        while found := pattern.match(opened.string, at):
            arguments[found[1]], at = _typed(found[2], schemas.get(found[1])), found.end()
        if not (closed := close.match(opened.string, at)):
            raise ValueError("its tags do not close.")
        return [Call(name, arguments)], closed.end()

    return read


def _typed(text: str, schema: Any) -> Any:
    options = [schema, *schema.get("anyOf", ())] if isinstance(schema, dict) else []
    types = str([option.get("type") for option in options if isinstance(option, dict)])
    if "string" in types and not ("null" in types and text in ("null", "None")):
        return text
    with suppress(ValueError, KeyError):
        [call] = parse_calls(f"f(value={text})")
        return call.arguments["value"]
    return text


_BARE_JSON = (
    r'(?=(?:\[\s*)?\{\s*(?:"type":\s*"function"|'
    r'"name"\s*:\s*"[^"\n]*"\s*,\s*(?:"(?:arguments|parameters|args)"|\Z)))'
)
_DEEPSEEK = rf"</?[{BAR}]tool.calls?.(?:begin|end)[{BAR}]>"

# A template speaks the first of these that reads its own rendering of a call back.
DIALECTS = (
    Dialect(
        "JSON",
        r"(?:<tool_call>|<TOOLCALL>|\[TOOL_CALLS\]|<\|python_tag\|>)\s*"
        rf"|(?:```(?:json)?\s*|^[ \t]*){_BARE_JSON}|\A\s*(?:```\s*)?(?=\[\][\s`]*\Z)",
        _read_json,
        r"</tool_call>?|</TOOLCALL>|```|;",
    ),
    Dialect("Python list", rf"^[ \t]*(?=\[\s*{_NAME}\()", _python_until(r"(?<=\])")),
    Dialect(
        "Python block",
        r"```tool_code\s*|<\|tool_call_start\|>|<function_calls>",
        _python_until(r"```|<\|tool_call_end\|>|</function_calls>"),
    ),
    Dialect(
        "Gemma",
        rf"(?:<start_function_call>|<\|tool_call>)(?:\s*call:(?P<name>{_NAME})\s*)?",
        _read_braces,
        r"<end_function_call>|<tool_call\|>",
    ),
    Dialect(
        "name and JSON",
        rf"\[TOOL_CALLS\](?P<mistral>{_NAME})(?:\[CALL_ID\]\w+)?\[ARGS\]"
        rf"|(?:{_DEEPSEEK}){{1,4}}(?P<deepseek>{_NAME})<[{BAR}]tool.sep[{BAR}]>"
        rf"|(?:<\|channel\|>commentary)? ?to=functions\.(?P<harmony>{_NAME})"
        r"[^{]{0,80}<\|message\|>",
        _read_json,
        rf"<[{BAR}]tool.calls?.end[{BAR}]>",
    ),
    Dialect(
        "function tags",
        rf"<tool_call>\s*(?:<function=(?P<name>{_NAME})>)?",
        _tags(r"<parameter=([^>\n]+)>\n?(.*?)\n?</parameter>", "</function>"),
        "</tool_call>",
    ),
    Dialect(
        "key and value tags",
        r"<tool_call>\s*(?P<name>[\w.:/-]*)",
        _tags(r"<arg_key>([^<]+)</arg_key>\s*<arg_value>(.*?)</arg_value>", "</tool_call>"),
    ),
    Dialect(
        "invoke tags",
        rf'(?:(?: ?to={_NAME}<\|message\|>)?<[^<>]*calls>\s*)?<[^<>"]*(?:invoke|function) '
        rf'name="(?P<name>{_NAME})">',
        _tags(
            r'<[^<>"]*param(?:eter)? name="([^"]+)"[^<>]*>(.*?)</[^<>]*param(?:eter)?>',
            r"</[^<>]*(?:invoke|function)>",
        ),
        r"</[^<>]*calls>|<\|eom\|><\|start\|>assistant",
    ),
)
