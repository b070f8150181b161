"""The demo: a generated Claude Code config folder, in which one session fails while the user watches."""
