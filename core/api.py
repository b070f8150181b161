"""The public Python surface. Each function gives the JSON of the command with its name, as plain data."""

from os import PathLike
from pathlib import Path
from typing import Any

from .check.checker import check_session
from .check.environment import Environment
from .errors import TipwatchError
from .report.contract import health_json, prediction_json

__all__ = ["TipwatchError", "check", "predict"]


def check(transcript: str | PathLike[str]) -> dict[str, Any]:
    """One element of `sessions` in `tipwatch check --json`."""
    health = check_session(Path(transcript), Environment()).health
    return health_json(health)


def predict(transcript: str | PathLike[str], client: str | None = None) -> dict[str, Any]:
    """One element of `predictions` in `tipwatch predict --json`."""
    return prediction_json(check_session(Path(transcript), Environment(client=client)))
