"""Real Claude Code clients against a mock API, and what they were measured to do. See docs/lab.md."""
