"""Everything that is wrong with one row of a dataset."""

from collections.abc import Iterator

from tool_simulation.core.formats import Unfit
from tool_simulation.stages.exports.foreign import Row
from tool_simulation.stages.exports.proof import Proof, is_one_text

MENDABLE = ("double_encoded", "not_encoded")


def audit(row: Row, proof: Proof | None) -> list[Unfit]:
    problems = [*row.problems, *_content_problems(row)]
    if proof and all(problem.kind in MENDABLE for problem in problems):
        try:
            _prove(row, proof)
        except Unfit as unfit:
            problems.append(unfit)
    return problems


def _content_problems(row: Row) -> Iterator[Unfit]:
    trained = [message for message, counts in zip(row.messages, row.trained, strict=True) if counts]
    for call in (call for message in trained for call in message.calls):
        if call.problem:
            yield Unfit("malformed_call", call.problem)
        elif call.name not in row.tools:
            yield Unfit("unknown_tool", row.tools.validate(call.name, {})[0].strip())
        elif problems := row.checker(call.name).validate(call.name, call.arguments):
            yield Unfit("invalid_arguments", f"{call.name}: {' '.join(problems)}")
    spoken = [bool(message.calls or message.text.strip()) for message in trained]
    if not any(spoken):
        yield Unfit("nothing_to_train_on", "No turn of the agent's is trained on.")
    elif not all(spoken):
        yield Unfit("empty_answer", "The agent says nothing in one of its turns.")


_LOSSES = {
    "control_tokens_defused": ("control_token", "Its text holds a control token of the template."),
    "parallel_calls_split": ("parallel_calls", "The template cannot hold parallel calls."),
    "text_beside_calls_dropped": ("text_beside_calls", "The template loses text beside a call."),
}


def _prove(row: Row, proof: Proof) -> None:
    """An export adapts a row to its template. A trainer does not, so here that is a problem."""
    uses_tools = bool(row.tools) or any(message.calls for message in row.messages)
    format = proof.format if uses_tools else proof.format.own
    if format.style and not proof.style_was_asked:
        raise Unfit("tools_dropped", "The template drops tools or calls, and gives no warning.")
    if changes := format.adapt(row.messages)[1]:
        raise Unfit(*_LOSSES[changes[0]])
    if token := format.controls.find([tool.declaration() for tool in row.tools]):
        raise Unfit("control_token", f"A tool's declaration holds the control token {token}.")
    examples = proof.examples(row.messages, row.tools, format)
    if row.is_whole_conversation and not is_one_text(examples):
        raise Unfit("unstable_history", "The template rewrites earlier turns. Split it by turn.")
    if format.marks_others_words:
        raise Unfit("trains_on_others", "The template marks more than the agent's words.")
