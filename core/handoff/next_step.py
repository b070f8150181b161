"""Finds what is unanswered or unfinished at the end of a branch, and suggests the next action."""

from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..model.edits import edits_on
from ..model.replies import closing_question
from ..model.turns import calls_on, last_text_reply, turns_newest_first, user_prompts_on
from ..reader.columns import NONE
from ..redact.text import code_span, escape_markdown, excerpt
from ..transcript.effect import Effect
from ..transcript.entry import Outcome
from .goal import Plan
from .tasks import Task

_TASK_VERBS = {
    "in progress": "continue with",
    "blocked": "ask how to unblock",
    "pending": "start",
    "needs review": "review",
}


class BranchEnding:
    def __init__(self, analysis: Analysis, tip: int, tasks: list[Task], plan: Plan | None) -> None:
        session = self._session = analysis.session
        self._tasks = [task for task in tasks if not task.elsewhere]
        self._plan = plan
        self._has_jumped = tip != analysis.tree.tip
        replies = (last_text_reply(session, turn.end) for turn in turns_newest_first(session, tip))
        self.last_reply = next((row for row in replies if row != NONE), NONE)
        self.calls_since = [call for call in calls_on(session, tip) if call.row > self.last_reply]
        prompts = [row for row in user_prompts_on(session, tip) if session.content(row).prompt.source == "person"]
        last_request = session.tree.reply[tip]
        self.answered_prompt = next((row for row in reversed(prompts) if row < last_request), NONE)
        self._unanswered = [row for row in prompts if row > last_request]
        evidence = [item for task in self._tasks for item in task.evidence]
        self.last_check = max(
            (item for item in evidence if item.kind == "check"), key=lambda item: item.row, default=None
        )
        plans_folder = "/.claude/plans/"  # Writing a plan does not count as working on it.
        self._edits = [edit.row for edit in edits_on(analysis.family, tip) if plans_folder not in edit.use.target]
        self._last_work_row = max(
            (*self._edits, *(item.row for item in evidence if item.kind in ("commit", "action"))), default=NONE
        )

    def has_worked_since(self, row: int) -> bool:
        return self._last_work_row > row

    def loose_ends(self) -> Iterator[str]:
        line = self._session.index.line
        for row in self._unanswered[-3:]:
            yield f"This prompt has no reply (line {line[row]:,}): {self._quoted(self._session.content(row).text)}"
        if self._plan and not self.has_worked_since(self._plan.row):
            yield "No edit or side effect follows the plan above."
        if self._question:
            yield f"The model ends by asking or offering: {self._quoted(self._question, 500)}"
        elif self.calls_since:
            last = line[self.calls_since[-1].row]
            yield f"The last turn stops at a tool call (line {last:,}), with no closing reply."
        if self._failed_check:
            yield f"The last check failed: {self._failed_check}"

    def next_action(self) -> str:
        first = "Run `git status` to see what is uncommitted."
        if self._has_jumped:
            first = "Run `git status` and `git diff`: the other branch's edits may still be on disk."
        return f"{first} {self._next_step()}"

    def _next_step(self) -> str:
        if self._unanswered:
            line = self._session.index.line[self._unanswered[-1]]
            return f"Then answer the prompt on line {line:,}, which has no reply."
        if self._plan and not self.has_worked_since(self._plan.row) and self.last_reply < self._plan.row:
            if self._plan.is_approved:
                return "Then start on the approved plan."
            return "Then ask whether to carry out the plan. It may have been approved into a fresh session."
        if self._question:
            return "Then get the user's answer to the question under Open."
        if self.calls_since:
            if self.calls_since[-1].outcome & Outcome.DENIED:
                return "Then ask the user how to continue: they stopped the last call."
            in_progress = [task.title for task in self._tasks if task.state == "in progress"]
            work = self._quoted(in_progress[-1]) if in_progress else "the turn that was under way"
            return f"Then see what the last calls did, and finish {work}."
        return self._next_step_from_tasks()

    def _next_step_from_tasks(self) -> str:
        if self._failed_check:
            return f"Then run {self._failed_check} again: it failed the last time."
        for state, verb in _TASK_VERBS.items():
            if matching := [task for task in self._tasks if task.state == state]:
                task = matching[0 if state == "pending" else -1]
                turns = self._session.tree.turns
                idle = turns[self.last_reply] - turns[task.row] if self.last_reply != NONE else 0
                if idle > 1:
                    return f"Then ask whether {self._quoted(task.title)} is still open: it is {idle} turns old."
                return f"Then {verb}: {self._quoted(task.title)}"
        return "No open work is recorded, but there may still be some. Check the last reply above, or ask the user."

    @property
    def _question(self) -> str:
        if self._unanswered or self.last_reply == NONE:
            return ""
        if not self.calls_since:
            return closing_question(self._session.content(self.last_reply).text)
        last = self.calls_since[-1]
        return self._session.tool_use(last).question if last.effect == Effect.ASK and not last.succeeded else ""

    @property
    def _failed_check(self) -> str:
        if self.last_check and self.last_check.state == "failed":
            return code_span(excerpt(self.last_check.what, 90))
        return ""

    def _quoted(self, text: str, limit: int = 200) -> str:
        return f"“{escape_markdown(excerpt(text.replace('**', ''), limit))}”"
