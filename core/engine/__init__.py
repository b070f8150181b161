"""Keeps models level with their files, and turns them into frozen `Health` values."""
