"""Keeps the check results of many sessions up to date on one thread."""
