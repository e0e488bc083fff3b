"""The `toolsim` command: one thin file a subcommand."""
