"""Defines a glyph for each level and state, so that they can be distinguished without colour."""

from collections.abc import Sequence

from tipwatch.core.monitor.state import SessionRow
from tipwatch.core.rules.rule import Finding

GLYPHS = {"alarm": "✖", "warning": "▲", "notice": "·", "ok": "●", "unknown": "○"}
STATE_GLYPHS = {"waiting": "◐", "working": "▶", "idle": "●", "unknown": "○", "done": "✓", "stopped": "■"}
BARS = "▁▂▃▄▅▆▇█"


def glyph_of(finding: Finding) -> str:
    return GLYPHS[finding.level] if finding.active or finding.level == "notice" else "✓"


def status_key(row: SessionRow) -> str:
    """Return a key of GLYPHS or STATE_GLYPHS for a session: its verdict if faulty or closed, otherwise its state."""
    if row.health and row.health.needs_attention:
        return row.health.verdict
    if row.status is None:
        return row.health.verdict if row.health else "unknown"
    return "stopped" if row.status.activity.stopped_by else row.status.activity.state


def session_glyph(row: SessionRow) -> str:
    return (GLYPHS | STATE_GLYPHS)[status_key(row)]


def sparkline(values: Sequence[int], top: int) -> str:
    bars = BARS[:-2]  # The tallest bars would touch the row above.
    return "".join(bars[min(len(bars) - 1, value * len(bars) // max(top, 1))] for value in values)
