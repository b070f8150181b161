"""A file's bytes to batches of entries, on several cores."""
