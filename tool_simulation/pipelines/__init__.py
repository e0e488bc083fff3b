"""Whole jobs, their settings, and the run folder that they write."""
