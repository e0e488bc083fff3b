"""The loss of a pack: on the agent's tokens only, with no padding and no logits elsewhere."""

from collections.abc import Sequence
from typing import Any

import torch

from tool_simulation.core.local.attention import takes_trees, tree_logits
from tool_simulation.core.local.token_tree import TokenTree
from tool_simulation.stages.training.rows import Row


def summed_loss(model: Any, rows: Sequence[Row]) -> torch.Tensor:
    """Equals the sum over each row's own forward pass. A model that takes no tree gets one row."""
    if takes_trees(model.config):
        tree = TokenTree()
        paths = [tree.extend([], row.tokens.tolist()) for row in rows]
        before = [path[at - 1] for path, row in zip(paths, rows, strict=True) for at in row.trained]
        logits = tree_logits(model, tree, paths, before)
    else:
        [row] = rows
        tokens = torch.tensor(row.tokens, dtype=torch.long, device=model.device)
        wanted = torch.tensor(row.trained - 1, device=model.device)
        logits = model(input_ids=tokens[None], logits_to_keep=wanted, use_cache=False).logits[0]
    targets = torch.cat([torch.from_numpy(row.tokens[row.trained]) for row in rows])
    return torch.nn.functional.cross_entropy(
        logits.float(), targets.to(model.device, torch.long), reduction="sum"
    )
