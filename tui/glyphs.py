"""Each state has a glyph as well as a colour, so that it reads without colour too."""

from tipwatch.core.rules.rule import Finding

GLYPHS = {"alarm": "✖", "warning": "▲", "notice": "·", "ok": "●", "unknown": "○"}
BARS = "▁▂▃▄▅▆▇█"


def glyph_of(finding: Finding) -> str:
    return GLYPHS[finding.level] if finding.active or finding.level == "notice" else "✓"
