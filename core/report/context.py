"""Builds the JSON breakdown of the context window, for `tipwatch context` and for exported snapshots."""

from ..analysis.analysis import Analysis
from ..context.breakdown import Breakdown, breakdown_at
from ..views.context_usage import is_unused_server, name_of
from .contract import headroom_json
from .schema import SCHEMA, Json

_MAX_LIST_ITEMS = 20


def parts_json(breakdown: Breakdown) -> list[Json]:
    return [
        {
            "kind": group.first.part,
            "tokens": group.tokens,
            "measured": group.is_measured,
            "tokens_measured": group.measured,
        }
        for group in breakdown.parts
    ]


def context_json(analysis: Analysis, row: int, pins: list[int]) -> Json:
    """Return the JSON output of `tipwatch context` for the branch that ends at `row`."""
    session = analysis.session
    breakdown = breakdown_at(session, row)
    line = analysis.index.line
    return {
        "schema": SCHEMA,
        "path": str(session.path),
        "tokens": breakdown.tokens or None,
        **headroom_json(analysis.headroom_at(row)),
        "parts": parts_json(breakdown),
        "largest": [
            {"line": line[item.row], "kind": item.part, "name": name_of(session, item), "tokens": round(item.tokens)}
            for item in breakdown.largest[:_MAX_LIST_ITEMS]
        ],
        "setup": [
            {
                "kind": group.first.part,
                "name": name_of(session, group.first),
                "tokens": group.tokens,
                "never_called": is_unused_server(analysis.family, group.first),
            }
            for group in breakdown.setup
        ],
        "tools": [{"name": group.first.tool, "tokens": group.tokens} for group in breakdown.by_tool],
        "repeated": [
            {
                "name": name_of(session, group.first),
                "lines": sorted(line[item.row] for item in group.items),
                "tokens": group.tokens,
            }
            for group in breakdown.repeated[:_MAX_LIST_ITEMS]
        ],
        "compactions": [
            {
                "line": line[audit.row],
                "before": audit.before,
                "after": audit.after or None,
                "prompts_missing": [line[prompt.row] for prompt in audit.prompts],
                "prompts_in_other_language": audit.in_other_language,
                "files_missing": [file.path for file in audit.files],
            }
            for audit in analysis.audits_on(row)
        ],
        "pins": [line[pin] for pin in pins],
    }
