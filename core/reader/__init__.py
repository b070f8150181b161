"""Reads a transcript file into batches of entries, using several cores."""
