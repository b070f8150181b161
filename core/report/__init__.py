"""Formats findings and snapshots for output as JSON, Markdown and HTML."""
