"""A stateful simulated API, derived from its definition."""
