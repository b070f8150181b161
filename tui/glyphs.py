"""Each state has a glyph as well as a colour, so that it reads without colour too."""

from collections.abc import Sequence

from tipwatch.core.monitor.state import SessionRow
from tipwatch.core.rules.rule import Finding

GLYPHS = {"alarm": "✖", "warning": "▲", "notice": "·", "ok": "●", "unknown": "○"}
STATE_GLYPHS = {"waiting": "◐", "working": "▶", "idle": "●", "unknown": "○", "done": "✓", "stopped": "■"}
BARS = "▁▂▃▄▅▆▇█"


def glyph_of(finding: Finding) -> str:
    return GLYPHS[finding.level] if finding.active or finding.level == "notice" else "✓"


def tone_of(row: SessionRow) -> str:
    """What is most worth knowing of a session: a fault, or else its state. A key of GLYPHS or STATE_GLYPHS."""
    if row.health and row.health.needs_attention:
        return row.health.verdict
    if row.status is None:
        return row.health.verdict if row.health else "unknown"
    return "stopped" if row.status.activity.stopped_by else row.status.activity.state


def session_glyph(row: SessionRow) -> str:
    return (GLYPHS | STATE_GLYPHS)[tone_of(row)]


def sparkline(values: Sequence[int], top: int) -> str:
    bars = BARS[:-2]  # so that it does not touch the row above
    return "".join(bars[min(len(bars) - 1, value * len(bars) // max(top, 1))] for value in values)
