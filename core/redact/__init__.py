"""Removes private content from output that may be shared outside the machine."""
