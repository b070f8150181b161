"""What rules and views both need to know of a session, each worked out in one place."""
