"""Tasks: from seed queries, or planned in a world and then worded."""
