"""Programs for maintainers. Run each with `python -m tests.tools.NAME`."""
