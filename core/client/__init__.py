"""Access to Claude Code's installation: its folders, running processes, settings and hook protocol."""
