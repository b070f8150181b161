"""Checks tipwatch's installation and the Claude Code client. It writes nothing and quotes no transcript text."""
