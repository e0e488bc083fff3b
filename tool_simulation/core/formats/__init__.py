"""Prompt formats: each renders messages and parses a model's output."""
