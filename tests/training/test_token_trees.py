"""Sharing a prefix changes nothing: trees are held to each model's own forward pass."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.training.tiny import tiny_model, torch
from tool_simulation.core.local import decoding
from tool_simulation.core.local.attention import BLOCK, TREE_MODELS
from tool_simulation.core.local.decoding import Decoder, Draft
from tool_simulation.stages.training.loss import summed_loss
from tool_simulation.stages.training.rows import PACK_TOKENS, Row, make_packs

WINDOWS = {
    "gemma3_text": {"sliding_window": 9, "layer_types": ["sliding_attention", "full_attention"]},
    "mistral": {"sliding_window": 9},
    "qwen2": {"sliding_window": 9, "use_sliding_window": True, "max_window_layers": 1},
    "qwen3": {"sliding_window": 9, "use_sliding_window": True, "max_window_layers": 1},
}


def branching_rows():
    rng = random.Random(0)
    opening, a, b, c = ([rng.randrange(256) for _ in range(n)] for n in (BLOCK - 20, 40, 30, 50))
    texts = [opening + a, opening + b, opening + a + c, c, opening + b]
    return [Row(np.array(text), np.arange(len(text) - 35, len(text), 2), ()) for text in texts]


def own_loss(model, row):
    tokens = torch.tensor(row.tokens)[None]
    labels = torch.full_like(tokens, -100)
    labels[0, row.trained] = tokens[0, row.trained]
    return model(input_ids=tokens, labels=labels).loss * len(row.trained)


def loss_and_gradient(model, loss):
    gradients = torch.autograd.grad(loss, list(model.parameters()))
    return loss.item(), torch.cat([gradient.flatten() for gradient in gradients]).float()


@pytest.mark.parametrize("kind", TREE_MODELS)
def test_a_pack_has_the_loss_and_gradient_of_its_rows_alone(kind):
    model, rows = tiny_model(kind, **WINDOWS.get(kind, {})), branching_rows()
    apart = loss_and_gradient(model, sum(own_loss(model, row) for row in rows))
    packed = loss_and_gradient(model, summed_loss(model, rows))
    torch.testing.assert_close(packed, apart, rtol=1e-4, atol=1e-3)


def test_a_pack_in_bfloat16_agrees_with_float32():
    model, rows = tiny_model(), branching_rows()
    loss, gradient = loss_and_gradient(model, sum(own_loss(model, row) for row in rows))
    model.to(torch.bfloat16)
    packed, packed_gradient = loss_and_gradient(model, summed_loss(model, rows))
    assert packed == pytest.approx(loss, rel=0.01)
    assert torch.cosine_similarity(gradient, packed_gradient, dim=0) > 0.99


@pytest.mark.parametrize("kind", ["gpt2", "lfm2"])
def test_other_models_have_the_same_loss_a_row_at_a_time(kind):
    model, row = tiny_model(kind), branching_rows()[0]
    torch.testing.assert_close(summed_loss(model, [row]), own_loss(model, row))


def greedy(model, prompt, count):
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(int(model(input_ids=torch.tensor([tokens])).logits[0, -1].argmax()))
    return tokens[len(prompt) :]


def written(decoder, prompts, count):
    drafts = [Draft(prompt, lambda tokens: len(tokens) == count) for prompt in prompts]
    decoder.waiting += drafts
    decoder.drain()
    for draft in drafts:
        draft.done.result(0)
    return drafts


@pytest.mark.parametrize("kind", ["llama", "gemma3_text", "gpt2", "lfm2", "mamba"])
def test_replies_written_together_equal_those_written_alone(kind):
    prompts = [row.tokens[-60:].tolist() for row in branching_rows()]
    plain, model = (tiny_model(kind, **WINDOWS.get(kind, {})) for _ in range(2))
    drafts = written(Decoder(model), prompts, 6)
    assert [draft.tokens for draft in drafts] == [greedy(plain, prompt, 6) for prompt in prompts]


PROMPTS = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=12), min_size=1, max_size=5)


@settings(max_examples=20)
@given(waves=st.lists(PROMPTS, min_size=2, max_size=3), nodes=st.sampled_from([1, 20, 40, 1000]))
def test_reusing_and_forgetting_prefixes_changes_no_reply(waves, nodes):
    plain, decoder = tiny_model(), Decoder(tiny_model())
    decoder.memory_bytes = nodes * 256
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "MAX_BATCH", 3)
        for prompts in waves:
            drafts = written(decoder, prompts, 3)
            assert [draft.tokens for draft in drafts] == [greedy(plain, p, 3) for p in prompts]


def test_a_failed_pass_reaches_its_callers_and_spoils_no_later_one():
    decoder = Decoder(tiny_model())
    with pytest.raises(IndexError):
        written(decoder, [[1, 2, 9999]], 2)
    assert written(decoder, [[1, 2, 3]], 2)[0].tokens == greedy(tiny_model(), [1, 2, 3], 2)


@given(shapes=st.lists(st.tuples(st.integers(0, 2), st.integers(1, 5000))), most=st.integers(1, 9))
def test_an_epoch_has_every_row_once_in_packs_within_the_limits(shapes, most):
    rows = [
        Row(np.array([menu] * 50 + [3 + at] * length), np.array([at]), (str(menu),))
        for at, (menu, length) in enumerate(shapes)
    ]
    packs = make_packs(rows, most, random.Random(0))
    assert sorted(row.trained[0] for pack in packs for row in pack.rows) == [*range(len(rows))]
    for pack in packs:
        openings = {row.opening for row in pack.rows}
        assert pack.size == 50 * len(openings) + sum(len(row.tokens) - 50 for row in pack.rows)
        assert len(pack.rows) == 1 or (len(pack.rows) <= most and pack.size <= PACK_TOKENS)
