"""A conversation as a validating model reads it."""

from tool_simulation.core.base_prompt_builder import BasePromptBuilder, ChunkKind
from tool_simulation.stages.function_calling.replier_prompt_builder import ReplierPromptBuilder


class ValidationPromptBuilder(ReplierPromptBuilder):
    """A plain transcript that also shows calls and results."""

    user_role, model_role, tool_role = "[User]", "[Assistant]", "[Environment]"

    def tool_turn(self, content: str, kind: ChunkKind = ChunkKind.CONTENT) -> None:
        self.add_turn(self.tool_role, content, kind)

    def get_prompt(self, inference: bool = False) -> str:
        # The model judges the conversation and does not continue it, so no turn is opened.
        return BasePromptBuilder.get_prompt(self)
