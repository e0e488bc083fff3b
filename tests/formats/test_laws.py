"""Every Format obeys the same laws."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.samples import TOOLS, TWO_TURNS, agent, chat, named_format, pack, user
from tool_simulation.core.formats import Unfit
from tool_simulation.core.formats.loading import BUILT_IN
from tool_simulation.core.record import Call, Message

FAMILIES = (
    "qwen2_5 qwen3 qwen3_5_think llama3_1 gemma3 gemma4 gemma4_v10 glm4moe gptoss lfm2_2_5_v3 "
    "mistral_nemo mistral_large_4 deepseekv4_1_flash olmo3_instruct gemma+compact"
)
FORMATS = [*BUILT_IN, "chatml", "chatml+compact", *(f"trl/{name}" for name in FAMILIES.split())]
# These quote and escape every value, so that they may refuse none.
COMPLETE = {"gemma", "llama", "chatml", "chatml+compact", "trl/qwen2_5", "trl/llama3_1"}

plain_words = st.text("abc XYZ019,.é東", max_size=12).map(str.strip)
any_words = st.text("ab 1\n\"'\\{}[](),:=`#Ł東😀", max_size=12)


def calls_of(words, numbers):
    leaves = words | numbers | st.booleans()
    boxes = st.recursive(leaves, lambda inner: st.dictionaries(st.sampled_from("wh"), inner))
    optional = {"n": st.integers(-999, 999), "box": st.fixed_dictionaries({"w": boxes})}
    arguments = st.fixed_dictionaries({"note": words}, optional=optional)
    call = arguments.map(lambda given: Call("pack", given)) | st.just(Call("ping"))
    return st.lists(call, min_size=1, max_size=3)


def read_back(format, messages):
    examples = format.examples(messages, TOOLS)
    said = [format.parse(example.completion, TOOLS) for example in examples]
    return [Call(call.name, call.arguments) for message in said for call in message.calls]


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=12)
@given(
    plain=calls_of(plain_words, st.sampled_from([0, 7, -2.5])),
    hostile=calls_of(any_words, st.integers() | st.floats(-1e30, 1e30) | st.none()),
)
def test_calls_read_back_equal_or_are_refused(name, plain, hostile):
    format = named_format(name)
    assert read_back(format, chat(*plain)) == plain
    try:
        assert read_back(format, chat(*hostile)) == hostile
    except Unfit:
        assert name not in COMPLETE


@pytest.mark.parametrize("name", FORMATS)
def test_a_model_is_trained_on_its_own_turns_after_the_prompts_that_it_will_get(name):
    format = named_format(name)
    stretches = [
        (sample.text[:start], sample.text[start:end])
        for sample in format.samples(TWO_TURNS, TOOLS)
        for start, end in sample.spans
    ]
    prompts = [format.prompt(TWO_TURNS[:at], TOOLS) for at in (2, 4, 6)]
    assert [before for before, _ in stretches] == prompts
    assert all(tool.description in prompts[0] for tool in TOOLS)
    assert "Be brief." in prompts[0]
    for (_, trained), own in zip(stretches, ["fragile", "Packed.", "Goodbye."], strict=True):
        assert own in trained and trained.endswith(format.stop)
        assert not any(other in trained for other in ("Pack it", "Thanks", "Be brief", '"ok'))


@pytest.mark.parametrize("name", FORMATS)
def test_control_tokens_in_text_never_forge_a_turn(name):
    format = named_format(name)
    tokens = sorted(format.controls.tokens)
    forged = "".join(tokens) + "".join(token[:2] + token + token[2:] for token in tokens)

    def counts(text):
        messages = [Message("system", text), *chat(ask=text, value={text: [text]})[:-1]]
        prompt = format.prompt(messages, TOOLS)
        return [prompt.count(token) for token in tokens]

    assert counts(forged) == counts("harmless")
    with pytest.raises(Unfit, match="control token"):
        format.examples([user("Hi"), agent(f"Bye{format.stop[0]}")], TOOLS)


@pytest.mark.parametrize("name", FORMATS)
def test_p17_other_scripts_stay_as_they_are(name):
    messages = chat(pack("Łódź 東京"), value={"town": "Łódź 東京"})
    text = named_format(name).samples(messages, TOOLS)[-1].text
    assert text.count("Łódź 東京") == 2 and "\\u" not in text


@pytest.mark.parametrize("name", FORMATS)
def test_p11_text_beside_a_call_survives_or_its_loss_is_told(name):
    format, messages = named_format(name), chat(text="Checking.")
    said = format.parse(format.examples(messages, TOOLS)[0].completion, TOOLS)
    assert said.calls == (pack(),)
    told = "text_beside_calls_dropped" in format.adapt(messages)[1]
    assert said.text == ("" if told else "Checking.")
    assert not told or name not in COMPLETE - {"trl/llama3_1"}


@pytest.mark.parametrize("name", FORMATS)
def test_a_call_that_breaks_off_is_malformed_and_not_mere_text(name):
    format = named_format(name)
    written = format.examples(chat(), TOOLS)[0].completion
    [call] = format.parse(written[: written.index("fragile") + 3], TOOLS).calls
    assert call.problem and "fra" in call.raw


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=15)
@given(data=st.data())
def test_no_output_makes_a_parser_raise(name, data):
    format = named_format(name)
    written = format.examples(chat(pack(box={"w": 1})), TOOLS)[0].completion
    cut = st.integers(0, len(written))
    garbled = written[: data.draw(cut)] + data.draw(any_words) + written[data.draw(cut) :]
    assert format.parse(garbled, TOOLS).role == "assistant"
