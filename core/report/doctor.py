"""Builds the JSON output of `tipwatch doctor`."""

from ..doctor.diagnosis import Diagnosis
from .schema import SCHEMA, Json


def doctor_json(diagnoses: list[Diagnosis]) -> Json:
    return {"schema": SCHEMA, "checks": [diagnosis._asdict() for diagnosis in diagnoses]}
