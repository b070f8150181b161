"""The context window: its size at any row, what fills it, and what a compaction left out."""
