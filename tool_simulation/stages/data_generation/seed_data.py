"""Seed queries written by a model."""

from collections.abc import Callable

from tool_simulation.core.model_instance import ModelInstance, Prompt


def generate_seed_data(
    seed_data_prompt_builder: Prompt,
    model: ModelInstance,
    delimiter: str = "\n",
    filter_fn: Callable[[str], bool] = lambda query: bool(query.strip()),
    post_process_fn: Callable[[str], str] = str.strip,
) -> list[str]:
    """Splits the model's reply into queries, keeps those that pass the filter, and tidies them."""
    reply = model.query_model(seed_data_prompt_builder)
    if not reply:
        return []
    return [post_process_fn(query) for query in reply.split(delimiter) if filter_fn(query)]
