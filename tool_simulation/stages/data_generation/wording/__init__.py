"""Words for planned tasks, and the check that a text says the right values."""
