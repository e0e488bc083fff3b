"""Runs a model over a token tree: each token attends to its own path, and to nothing else."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AttentionInterface

from tool_simulation.core.local.token_tree import TokenTree

# Their tokens meet only in plain softmax attention. A test holds each to its own forward pass.
TREE_MODELS = ("gemma3_text", "granite", "llama", "mistral", "olmo2", "qwen2", "qwen3", "smollm3")
# A block's queries are scored against all that any of them sees, so it holds few paths.
BLOCK, BLOCK_PATHS = 256, 8
Memory = dict[int, torch.Tensor]  # by layer: keys and values, as [2, head, node, feature]
_Query = tuple[torch.Tensor, int]  # a path, and a position on it


def takes_trees(config: Any) -> bool:
    return config.model_type in TREE_MODELS


def tree_logits(
    model: Any,
    tree: TokenTree,
    paths: Sequence[Sequence[int]],
    wanted: Sequence[int],
    memory: Memory | None = None,
    remembered: int = 0,
) -> torch.Tensor:
    """The logits after each `wanted` node. Nodes below `remembered` are read from `memory`."""
    path_of = {}
    for number, path in enumerate(paths):
        for node in reversed(path):
            if node in path_of or (node < remembered and node != path[-1]):
                break
            path_of[node] = number
    nodes = sorted(path_of)
    row_of = {node: row for row, node in enumerate(nodes)}

    def tensor(values: Sequence[int]) -> torch.Tensor:
        return torch.tensor(values, device=model.device)

    positions, path_tensors = [tree.positions[node] for node in nodes], list(map(tensor, paths))
    queries = [(path_tensors[path_of[node]], tree.positions[node]) for node in nodes]
    if model.config._attn_implementation != __name__:
        AttentionInterface.register(__name__, _attend)
        model.set_attn_implementation(__name__)
    return model(
        input_ids=tensor([tree.tokens[node] for node in nodes])[None],
        position_ids=tensor(positions)[None],
        logits_to_keep=tensor([row_of[node] for node in wanted]),
        use_cache=False,
        view=_View(tensor(nodes), queries, memory),
    ).logits[0]


class _View:
    """What the nodes of one forward pass may see."""

    def __init__(self, nodes: torch.Tensor, queries: list[_Query], memory: Memory | None) -> None:
        self.nodes, self.memory, self.size = nodes, memory, int(nodes[-1]) + 1
        self.blocks: list[list[_Query]] = [[]]
        paths = 0
        for query in queries:
            block = self.blocks[-1]
            paths += not block or block[-1][0] is not query[0]
            if len(block) == BLOCK or paths > BLOCK_PATHS:
                self.blocks.append([])
                paths = 1
            self.blocks[-1].append(query)
        self._masks: dict[int | None, list[tuple[torch.Tensor, torch.Tensor]]] = {}

    def recall(self, layer: int, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        """Stores these nodes' keys and values, and returns those of every node."""
        new = torch.cat([key, value])
        if self.memory is None:
            return new
        old = self.memory.get(layer, new[:, :, :0])
        if old.shape[2] < self.size:
            self.memory[layer] = new.new_empty(2, new.shape[1], 2 * self.size, new.shape[3])
            self.memory[layer][:, :, : old.shape[2]] = old
        return self.memory[layer].index_copy_(2, self.nodes, new)

    def masks(self, window: int | None, dtype: Any) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """For each block: the nodes that any of its queries sees, and a mask over those."""
        if window not in self._masks:
            self._masks[window] = [self._mask(block, window, dtype) for block in self.blocks]
        return self._masks[window]

    def _mask(
        self, block: list[_Query], window: int | None, dtype: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        seen = [path[max(at + 1 - window, 0) if window else 0 : at + 1] for path, at in block]
        keys = torch.bincount(torch.cat(seen)).nonzero()[:, 0]
        column = keys.new_empty(self.size).index_copy_(0, keys, torch.arange(len(keys)).to(keys))
        mask = torch.full((len(seen), len(keys)), -torch.inf, dtype=dtype, device=keys.device)
        for row, nodes in zip(mask, seen, strict=True):
            row[column[nodes]] = 0
        return keys, mask


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    scaling: float,
    view: _View,
    sliding_window: int | None = None,
    **unused: Any,
) -> tuple[torch.Tensor, None]:
    """Attention in blocks, as one mask over the whole tree would score every pair that it hides."""
    stored = view.recall(module.layer_idx, key.to(value), value).flatten(0, 1)
    queries = (query[0] * scaling).to(value).split([len(block) for block in view.blocks], 1)
    mixed = [
        _mix(block, stored.index_select(1, nodes), mask).transpose(0, 1)
        for block, (nodes, mask) in zip(
            queries, view.masks(sliding_window, value.dtype), strict=True
        )
    ]
    return torch.cat(mixed)[None], None


def _mix(queries: torch.Tensor, seen: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    keys, values = seen.chunk(2)
    grouped = queries.reshape(len(keys), -1, *queries.shape[1:])  # by the key head they share
    if queries.is_cpu and queries.dtype == torch.bfloat16:
        # There, plain products are over twice as fast as torch's own kernel.
        scores = (grouped.flatten(1, 2) @ keys.mT).view(len(keys), -1, *mask.shape) + mask
        return (scores.softmax(-1).flatten(1, 2) @ values).view_as(queries)
    return torch.nn.functional.scaled_dot_product_attention(
        grouped, keys[:, None], values[:, None], mask, scale=1.0, enable_gqa=True
    ).flatten(0, 1)
