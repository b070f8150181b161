"""Reads and writes tipwatch's own files: caches, journals and logs."""
