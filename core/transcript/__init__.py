"""Claude Code's transcript format: parsing lines into entries, and writing records."""
