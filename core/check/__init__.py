"""One session, judged."""
