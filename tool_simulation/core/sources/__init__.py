"""API definitions to a Toolset."""
