"""Writes docs/rules.md from the rules' own text: python -m tests.tools.manual"""

from tests.builder import ROOT
from tipwatch.core.rules.registry import RULES

PAGE = ROOT / "docs" / "rules.md"
_OPENING = """\
# Rules

`tipwatch explain RULE` prints the same text. Levels and thresholds can be changed in the [settings](settings.md).
A test holds this page equal to the code; `python -m tests.tools.manual` writes it.

The verdict is the worst active finding. A notice never rings or changes a verdict. Any finding clears when you
acknowledge it, and stays listed. These also clear by themselves:

| Rule | Clears when |
|---|---|
| `tip-jump` | the conversation returns to the lost branch; a compaction does not clear it |
| `resume-risk` | the next resume would be whole |
| `broken-chain`, `stranded-reply` | a compaction or rewind puts the fault out of a resume's way |
| `two-writers` | one process is left |
| `stuck` | a real reply comes |
| `thinking-lost`, `cache-churn` | the signs stop |
| `model-changed` | the model changes again |
"""


def manual():
    sections = (
        f"\n## {rule.id}\n\nLevel: {rule.level}. {rule.sees}\n\n"
        f"**Why it matters.** {rule.matters}\n\n**What to do.** {rule.remedy}\n"
        for rule in RULES.values()
    )
    return _OPENING + "".join(sections)


if __name__ == "__main__":
    PAGE.write_text(manual(), "utf-8")
