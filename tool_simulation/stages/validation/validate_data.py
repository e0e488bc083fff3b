"""Has a model pass or fail a conversation that is held in a prompt builder."""

from tool_simulation.core.base_prompt_builder import BasePromptBuilder
from tool_simulation.core.model_instance import ModelInstance
from tool_simulation.stages.function_calling.datagen_prompt_builder import (
    DataGenerationPromptBuilder,
)
from tool_simulation.stages.validation.judge import read_verdict
from tool_simulation.stages.validation.validation_prompt_builder import ValidationPromptBuilder


def populate_validation_builder(
    validation_builder: ValidationPromptBuilder,
    input_builder: BasePromptBuilder | DataGenerationPromptBuilder,
) -> ValidationPromptBuilder:
    """Adds the conversation to `validation_builder`, and returns that."""
    for message in input_builder.to_messages():
        validation_builder.add_message(message)
    return validation_builder


def query_validation_model(builder: ValidationPromptBuilder, model: ModelInstance) -> bool:
    """True only for a verdict of YES."""
    return read_verdict(model.query_model(builder)) is True
