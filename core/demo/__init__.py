"""A made-up config folder, with one session that goes wrong while you watch."""
