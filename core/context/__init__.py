"""Analyses the context window: its size at any point, what fills it, and what a compaction left out."""
