"""Checks a session: reads its transcripts, runs the rules and caches the result."""
