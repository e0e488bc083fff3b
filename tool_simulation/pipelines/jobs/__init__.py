"""What the engine runs: planned tasks, queries, their variants, and evaluations."""
