"""Sequences stored so that a shared opening is kept, and computed, once."""

from collections.abc import Iterable


class TokenTree:
    """Nodes are numbered as they are added. A path lists the nodes of one sequence."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self._children: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def extend(self, path: list[int], tokens: Iterable[int]) -> list[int]:
        """Continues `path` in place, through the nodes that exist and then through new ones."""
        node = path[-1] if path else -1
        for token in tokens:
            node = self._children.setdefault((node, token), len(self.tokens))
            if node == len(self.tokens):
                self.tokens.append(token)
                self.positions.append(len(path))
            path.append(node)
        return path
