"""Everything that tipwatch knows, with no terminal in sight. The public names are in `api`."""
