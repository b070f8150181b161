"""The public Python surface. Each function gives the JSON of the command with its name, as plain data."""

from os import PathLike
from pathlib import Path
from typing import Any

from .check.checker import examine
from .check.environment import Environment, next_client
from .check.follower import read_whole
from .errors import TipwatchError
from .report.contract import health_json, prediction_json
from .resume import predict as resume

__all__ = ["TipwatchError", "check", "predict"]


def check(transcript: str | PathLike[str]) -> dict[str, Any]:
    """One element of `sessions` in `tipwatch check --json`."""
    return health_json(examine(Path(transcript), Environment())[0])


def predict(transcript: str | PathLike[str], client: str | None = None) -> dict[str, Any]:
    """One element of `predictions` in `tipwatch predict --json`."""
    session = read_whole(Path(transcript))
    versions = [client] if client else [Environment().newest_version(), session.index.version]
    return prediction_json(session, resume.predict(session, next_client(*versions)))
