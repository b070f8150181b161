"""Shell commands: how a command line is parsed, and what each command in it does."""
