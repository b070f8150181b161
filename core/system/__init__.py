"""Shells, child processes, desktop notices, and opening and naming files, as they differ between operating systems."""
