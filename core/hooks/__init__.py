"""Implements and installs the hook and the status line, which Claude Code runs."""
