"""What runs inside Claude Code: the hook, the status line, and the installing of both."""
