"""The public Python API. Each function returns, as plain data, the JSON of the command with the same name."""

from os import PathLike
from pathlib import Path
from typing import Any

from .check.checker import check_session
from .check.environment import Environment
from .errors import TipwatchError
from .report.contract import health_json, prediction_json

__all__ = ["TipwatchError", "check", "predict"]


def check(transcript: str | PathLike[str]) -> dict[str, Any]:
    """Check a transcript, and return what `tipwatch check --json` lists for it under `sessions`."""
    health = check_session(Path(transcript), Environment()).health
    return health_json(health)


def predict(transcript: str | PathLike[str], client: str | None = None) -> dict[str, Any]:
    """Predict a transcript's next resume, and return what `tipwatch predict --json` lists under `predictions`."""
    return prediction_json(check_session(Path(transcript), Environment(client=client)))
