"""Tapes as tokens, and their grouping into steps that share an opening."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from tool_simulation.core.episode import Episode
from tool_simulation.core.formats import Format, Sample, Unfit
from tool_simulation.core.toolset import Toolset
from tool_simulation.stages.exports.tapes import trainable

PACK_TOKENS = 4096  # a pack of several rows grows no further; memory does with it


class Row(NamedTuple):
    tokens: np.ndarray
    trained: np.ndarray  # the positions of the agent's tokens
    opening: tuple[str, ...]  # stands for all before the first request: rows alike here share it


class Pack(NamedTuple):
    """Rows for one forward pass. `size` counts what neighbours share only once."""

    rows: list[Row]
    size: int

    @property
    def trained(self) -> int:
        return sum(len(row.trained) for row in self.rows)


def make_rows(
    tapes: Iterable[Episode], tools: Toolset, format: Format, tokenizer: Any, max_length: int
) -> tuple[list[Row], Counter[str]]:
    """The rows of each tape that fits whole, and how many tapes were left out, by reason."""
    rows: list[Row] = []
    left_out: Counter[str] = Counter()
    for tape in tapes:
        offered = tape.task.tools(tools)
        try:
            samples = format.samples(trainable(tape, offered)[0], offered)
        except Unfit as unfit:
            left_out[unfit.kind] += 1
            continue
        system = [message.text for message in tape.messages[:1] if message.role == "system"]
        opening = (*system, *(tool.name for tool in offered))
        own = [_row(sample, tokenizer, opening) for sample in samples]
        if any(len(row.tokens) > max_length for row in own):
            left_out["too_long"] += 1
        else:
            rows += own
    return rows, left_out


def until_call(tape: Episode) -> Episode:
    """The tape up to its first calls: no result, and nothing that follows one."""
    return replace(tape, messages=list(takewhile(lambda said: not said.result, tape.messages)))


def _row(sample: Sample, tokenizer: Any, opening: tuple[str, ...]) -> Row:
    encoding = tokenizer.backend_tokenizer.encode(sample.text, add_special_tokens=False)
    ends = np.array([end for _, end in encoding.offsets])
    trained = np.any([(ends > start) & (ends <= stop) for start, stop in sample.spans], axis=0)
    return Row(np.array(encoding.ids, dtype=np.int32), np.flatnonzero(trained), opening)


def make_packs(rows: Sequence[Row], most_rows: int, rng: random.Random) -> list[Pack]:
    """One epoch in random order: every row once, beside rows that open as it does."""
    packs: list[Pack] = []
    for row in sorted(rng.sample(rows, len(rows)), key=lambda row: row.opening):
        if packs and len(packs[-1].rows) < most_rows:
            others, size = packs[-1]
            size += len(row.tokens) - _shared(others[-1].tokens, row.tokens)
            if size <= PACK_TOKENS:
                packs[-1] = Pack([*others, row], size)
                continue
        packs.append(Pack([row], len(row.tokens)))
    rng.shuffle(packs)
    return packs


def _shared(one: np.ndarray, other: np.ndarray) -> int:
    length = min(len(one), len(other))
    return int(np.append(one[:length] == other[:length], False).argmin())
