"""Builds the JSON output of `tipwatch usage`."""

from collections.abc import Sequence

from .. import words
from ..usage.charge import AVOIDABLE, Amount
from ..usage.limits import WINDOW_SECONDS, Limit
from ..usage.summary import Grouping, UsageReport, UsageRow
from .schema import SCHEMA, Json


def usage_json(report: UsageReport, by: Grouping, limits: Sequence[Limit], period: str) -> Json:
    return {
        "schema": SCHEMA,
        "since": words.iso(report.since),
        "summary": report.conclusion(period),
        "total": amount_json(report.total),
        "unpriced_models": report.unpriced_models,
        "rows": [{"key": row.key, "name": row.name, **_row_json(row)} for row in report.rows(by)],
        "causes": [{"cause": row.key, "avoidable": row.key in AVOIDABLE, **_row_json(row)} for row in report.causes],
        "limits": limits_json(limits),
    }


def limits_json(limits: Sequence[Limit]) -> Json | None:
    reported = {
        limit.name: {
            "used_percent": limit.latest.percent,
            "resets_at": words.iso(limit.latest.resets_at),
            "seen_at": words.iso(limit.latest.seen_at),
        }
        for limit in limits
    }
    return {name: reported.get(name) for name in WINDOW_SECONDS} if limits else None


def amount_json(amount: Amount) -> Json:
    return {
        "requests": amount.requests,
        "input": amount.input,
        "output": amount.output,
        "cache_write": amount.cache_write,
        "cache_read": amount.cache_read,
        "usd": round(amount.usd, 6) if amount.is_priced else None,
        "partial": amount.unpriced > 0,
    }


def _row_json(row: UsageRow) -> Json:
    largest = {"path": str(row.place.path), "line": row.place.line}
    return amount_json(row.amount) | {"share": round(row.share, 4), "largest": largest}
