"""Facts about a session that both rules and views need, each computed in one place."""
