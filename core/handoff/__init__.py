"""Builds the handoff document, from which a new session or a colleague can continue the work."""
