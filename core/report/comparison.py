"""Builds the JSON output of `tipwatch compare`."""

from ..views.comparison import Comparison, SessionProfile
from .schema import SCHEMA, Json


def comparison_json(comparison: Comparison) -> Json:
    return {
        "schema": SCHEMA,
        "verdict": comparison.verdict,
        "unusual": comparison.unusual,
        "conclusion": comparison.conclusion,
        "a": _profile_json(comparison.subject),
        "b": _profile_json(comparison.other) if comparison.other else None,
        "baseline_sessions": comparison.sessions,
        "ranges": {
            name: {
                "sample": measure_range.sample,
                "low": measure_range.low,
                "middle": measure_range.middle,
                "high": measure_range.high,
                "place": measure_range.place,
            }
            for name, measure_range in comparison.ranges.items()
        },
        "by_version": {
            version: {"sessions": count, "medians": values}
            for version, (count, values) in comparison.by_version.items()
        },
    }


def _profile_json(profile: SessionProfile) -> Json:
    return {
        "path": str(profile.path),
        "model": profile.model,
        "requests": profile.requests,
        "setup": profile.setup,
        "values": profile.values,
        "course": profile.course,
    }
