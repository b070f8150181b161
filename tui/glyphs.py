"""Defines a glyph for each level and state, so that they can be distinguished without colour. Each has one meaning."""

from typing import TYPE_CHECKING

from tipwatch.core.rules.rule import Finding

if TYPE_CHECKING:  # `check` uses the glyphs, and would be slower if it imported the views.
    from tipwatch.core.monitor.state import SessionRow

GLYPHS = {"alarm": "✖", "warning": "▲", "notice": "·", "ok": "●", "unknown": "?"}
STATE_GLYPHS = {
    "waiting": "◐",
    "stopped": "■",
    "finished": "✔",
    "done": "✔",
    "working": "▶",
    "idle": "○",
    "closed": " ",
}
BARS = "▁▂▃▄▅▆▇█"


def glyph_of(finding: Finding) -> str:
    return GLYPHS[finding.level if finding.active else "notice"]


def status_key(row: "SessionRow") -> str:
    """Return a key of GLYPHS or STATE_GLYPHS for a session: its verdict if it is faulty, otherwise its state."""
    if row.health and row.health.needs_attention:
        return row.health.verdict
    return row.status.standing if row.status else "closed"


def session_glyph(row: "SessionRow") -> str:
    return (GLYPHS | STATE_GLYPHS)[status_key(row)]
