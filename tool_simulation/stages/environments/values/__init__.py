"""Believable values for a name, a description and a schema."""
