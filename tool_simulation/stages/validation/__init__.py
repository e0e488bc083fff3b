"""Checks that decide which episodes become tapes."""
