"""Findings and snapshots in the forms that leave the program."""
