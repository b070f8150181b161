"""This package contains programs for maintainers. Run each with `python -m tests.tools.NAME`."""
