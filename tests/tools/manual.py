"""Generate docs/rules.md and docs/keys.md from the rules and key bindings.

Run it with `python -m tests.tools.manual`.
"""

from tests.builder import ROOT
from tipwatch.core.rules.registry import RULES
from tipwatch.tui.screens.help import key_tables

_OPENING = """\
# Rules

`tipwatch explain RULE` prints the same text. Levels and thresholds can be changed in the [settings](settings.md).
A test holds this page equal to the code; `python -m tests.tools.manual` writes it.

The verdict is the worst active finding. A notice never rings or changes a verdict. Any finding clears when you
acknowledge it, and stays listed. An acknowledgement covers one episode: a further jump, another second process, or
a risk that comes back rings again. These also clear by themselves:

| Rule | Clears when |
|---|---|
| `tip-jump` | the conversation returns to the lost branch; a compaction does not clear it |
| `resume-risk` | the next resume would load every turn |
| `broken-chain`, `stranded-reply` | a compaction or rewind puts the fault out of a resume's way |
| `context-drop` | its jump clears or, after a resume, the context is compacted |
| `two-writers` | one process is left |
| `stuck` | a real reply comes |
| `thinking-lost`, `cache-churn` | the signs stop |
| `model-changed` | the model changes again |
"""


def rules_page():
    sections = (
        f"\n## {rule.id}\n\nLevel: {rule.level}. {rule.description}\n\n"
        f"**Why it matters.** {rule.impact}\n\n**What to do.** {rule.general_remedy}\n"
        for rule in RULES.values()
    )
    return _OPENING + "".join(sections)


def keys_page():
    page = "# Keys\n\n`?` shows the same list. The bottom line of each screen has the keys that work there.\n"
    for screen, rows in key_tables().items():
        page += f"\n## {screen}\n\n| Key | Does |\n|---|---|\n"
        page += "".join(f"| {' '.join(f'`{key}`' for key in keys)} | {does} |\n" for keys, does in rows)
    return page


PAGES = {ROOT / "docs" / "rules.md": rules_page, ROOT / "docs" / "keys.md": keys_page}

if __name__ == "__main__":
    for page, write in PAGES.items():
        page.write_text(write(), "utf-8")
