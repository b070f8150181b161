"""The JSON of `compare`."""

from ..views.comparison import Comparison, SessionProfile
from .contract import SCHEMA, Json


def comparison_json(comparison: Comparison) -> Json:
    return {
        "schema": SCHEMA,
        "a": _profile_json(comparison.subject),
        "b": _profile_json(comparison.other) if comparison.other else None,
        "baseline_sessions": comparison.sessions,
        "ranges": {
            name: {
                "sample": each.sample,
                "low": each.low,
                "middle": each.middle,
                "high": each.high,
                "place": each.place,
            }
            for name, each in comparison.ranges.items()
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
