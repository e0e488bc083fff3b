"""Scoring, blame and statistics."""
