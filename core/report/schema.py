"""Defines what all JSON output has in common."""

from typing import Any

Json = dict[str, Any]
SCHEMA = 1
