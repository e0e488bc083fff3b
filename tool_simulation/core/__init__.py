"""Records, tools, models and prompt formats: what every stage stands on."""
