"""Predicts what Claude Code loads when it resumes a session, based on black-box measurements (see docs/resume.md)."""
