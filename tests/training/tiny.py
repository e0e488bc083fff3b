"""Real transformers models with a few thousand weights, and runs to train them on."""

import msgspec
import pytest

from tool_simulation import Call, Episode, Message, Task, Tool, Toolset
from tool_simulation.core.record import Result

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SCHEMA = {"type": "object", "properties": {"bin": {"type": "integer"}}, "required": ["bin"]}
TOOLS = Toolset([Tool("weigh", "Weighs a bin.", SCHEMA), Tool("seal", "Seals a bin.", SCHEMA)])


def tiny_model(kind="llama", **changes):
    torch.manual_seed(0)
    shape = {
        "vocab_size": 259,
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "max_position_embeddings": 1024,
        "initializer_range": 0.2,
        "bos_token_id": None,
        "pad_token_id": None,
        "eos_token_id": 257,
    }
    if kind not in ("gpt2", "mamba"):
        shape |= {"num_key_value_heads": 2, "head_dim": 8}
    config = transformers.AutoConfig.for_model(kind, **shape | changes)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def tiny_tokenizer():
    """A token for each byte, and ChatML's markers."""
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    inner = tokenizers.Tokenizer(tokenizers.models.BPE({c: n for n, c in enumerate(alphabet)}, []))
    inner.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    inner.decoder = tokenizers.decoders.ByteLevel()
    inner.add_special_tokens(["<|im_start|>", "<|im_end|>", "<hush>"])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=inner, eos_token="<|im_end|>", chat_template=CHATML
    )


def save_tiny(folder, kind="llama", **changes):
    tiny_model(kind, **changes).save_pretrained(folder)
    tiny_tokenizer().save_pretrained(folder)
    return folder


def tape(number, say="Weigh bin {}."):
    call = Call("weigh", {"bin": number}, "1")
    messages = [
        Message("user", say.format(number)),
        Message("assistant", calls=(call,)),
        Message("tool", result=Result.of(call, {"kg": 4})),
        Message("assistant", "It is 4 kg."),
    ]
    return Episode(id=str(number), kept=True, messages=messages, task=Task(str(number), ()))


def save_run(folder, tapes):
    folder.mkdir()
    (folder / "run.json").write_text('{"format": 1, "command": "generate", "settings": {}}')
    (folder / "tools.json").write_bytes(msgspec.json.encode(list(TOOLS)))
    (folder / "episodes.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(tapes))
    return folder
