"""The client's files, read and written. No other package knows their field names."""
