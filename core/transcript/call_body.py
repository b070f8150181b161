"""Extracts the whole of what a tool call asks for, in the form that is easiest to read."""

import difflib
import json
from collections.abc import Iterator
from typing import Literal, NamedTuple

from .content import Content, ToolUse, dict_in, dicts_in, text_in
from .effect import Effect
from .tool_results import file_change
from .tools import BUILT_IN

PLAN_TOOL = "ExitPlanMode"
_MAX_LINES_TO_ALIGN = 400  # difflib takes quadratic time, so a larger edit is shown as a removal and an addition.


class CallBody(NamedTuple):
    kind: Literal["command", "diff", "plan", "question", "arguments"]
    text: str
    subject: str = ""  # The file for a diff, or the tool for arguments.

    @property
    def as_text(self) -> str:
        return f"{self.subject}\n{self.text}".strip()


def body_of(use: ToolUse) -> CallBody:
    effect = BUILT_IN.get(use.name)
    if effect == Effect.SHELL:
        return CallBody("command", use.target)
    if effect in Effect.FILE_CHANGES:
        return CallBody("diff", "\n".join(_diff_lines(use)), use.target)
    if effect == Effect.ASK:
        return CallBody("question", "\n\n".join(map(_question, dicts_in(use.arguments, "questions"))))
    if use.name == PLAN_TOOL:
        return CallBody("plan", use.plan)
    lines = (
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in use.arguments.items()
    )
    return CallBody("arguments", "\n".join(lines), use.label)


def applied_diff(use: ToolUse, result: Content) -> list[str]:
    """Return the lines of the diff that an edit made. Claude Code's own record is preferred to the call."""
    lines: list[str] = []
    for hunk in dicts_in(dict_in(result.record, "toolUseResult"), "structuredPatch"):
        recorded = hunk.get("lines")
        lines += [f"@@ line {hunk.get('newStart')}", *map(str, recorded if isinstance(recorded, list) else ())]
    return lines or list(_diff_lines(use))


def _diff_lines(use: ToolUse) -> Iterator[str]:
    change = file_change(use, Content(b""))
    added = change.whole or text_in(use.arguments, "new_source")
    yield from (f"+{line}" for line in added.splitlines())
    for position, replacement in enumerate(change.replacements):
        old, new = replacement.old.splitlines(), replacement.new.splitlines()
        if position or replacement.everywhere:
            yield "@@ every occurrence" if replacement.everywhere else "@@"
        if max(len(old), len(new)) > _MAX_LINES_TO_ALIGN:
            yield from (*(f"-{line}" for line in old), *(f"+{line}" for line in new))
        else:
            yield from list(difflib.unified_diff(old, new, lineterm="", n=_MAX_LINES_TO_ALIGN))[3:]


def _question(question: dict[str, object]) -> str:
    options = (
        f"  {number}. {': '.join(filter(None, (text_in(option, 'label'), text_in(option, 'description'))))}"
        for number, option in enumerate(dicts_in(question, "options"), 1)
    )
    return "\n".join((text_in(question, "question"), *options))
