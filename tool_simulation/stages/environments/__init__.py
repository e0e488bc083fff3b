"""Backends that answer calls."""
