"""Many sessions, kept up to date on one thread."""
