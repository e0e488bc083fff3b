"""Where the places in `data/words.txt` are."""

from functools import cache

from tool_simulation.stages.environments.values.lexicon import table


@cache
def regions() -> dict[str, list[str]]:
    """By city, the names of its state or country: "Austin" gives "Texas" and "TX"."""
    words = table("words")
    columns = {"us_place": (1, 3), "us_town": (1, 3), "far_place": (3, 4), "far_town": (1, 2)}
    return {
        cells[0]: cells[start:end]
        for pool, (start, end) in columns.items()
        for cells in (row.split(";") for row in words[pool])
    }
