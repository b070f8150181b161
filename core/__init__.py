"""All of tipwatch's logic, independent of any user interface. The public API is in `api`."""
