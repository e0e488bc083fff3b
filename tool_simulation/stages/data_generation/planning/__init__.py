"""Plans tasks in a world, so that their gold calls are right by construction."""
