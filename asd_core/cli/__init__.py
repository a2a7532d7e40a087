"""The asd command, one file a subcommand."""
