"""Finds what is unanswered or unfinished at the end of a branch, and suggests the next action."""

from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..model.replies import closing_question, next_steps_in
from ..model.turns import STOP_REASONS, calls_on, cut_short_at, last_text_reply, turns_newest_first
from ..model.user_words import UserWords
from ..reader.columns import NONE
from ..redact.text import code_span, excerpt, masked, quotation
from ..transcript.effect import Effect
from ..transcript.entry import Outcome
from .goal import Plan
from .tasks import Task
from .wording import line_of
from .work_state import WorkState

_MAX_TASKS_NAMED = 3
_TASK_VERBS = {
    "in progress": "continue with",
    "blocked": "ask how to unblock",
    "pending": "start",
    "needs review": "review",
}


class BranchEnding:
    def __init__(
        self,
        analysis: Analysis,
        tip: int,
        said: list[UserWords],
        request: UserWords | None,
        tasks: list[Task],
        plan: Plan | None,
        work: WorkState,
    ) -> None:
        session = self._session = analysis.session
        self._tip = tip
        self._tasks = [task for task in tasks if not task.elsewhere]
        self._plan = plan
        self._request_row = request.row if request else NONE
        self._unread_ci = work.push_with_unconfirmed_ci([each for each in said if each.row >= self._request_row])
        self._work = work
        self._has_jumped = tip != analysis.tree.tip
        replies = (last_text_reply(session, turn.end) for turn in turns_newest_first(session, tip))
        self.last_reply = next((row for row in replies if row != NONE), NONE)
        self.calls_since = [call for call in calls_on(session, tip) if call.row > self.last_reply]
        last_request = session.tree.reply[tip]
        queued = [each for each in said if each.kind == "queued"]
        unanswered = [each for each in said if each.row > last_request and each.text and each.kind != "answer"]
        self._unanswered = list(dict.fromkeys([*queued, *unanswered]))
        last = next((each for each in reversed(said) if each not in queued), None)
        self._last_words = last
        self._is_interrupted = last is not None and last.kind == "interruption" and last.row > last_request
        produced = (item.row for task in self._tasks for item in task.evidence if item.kind != "check")
        self._last_work_row = max(produced, default=NONE)

    def has_worked_since(self, row: int) -> bool:
        return self._last_work_row > row

    def loose_ends(self) -> Iterator[str]:
        for each in self._unanswered[-3:]:
            yield f"This has no reply ({line_of(self._session, each.row)}): {quotation(each.text, 300)}"
        if self._plan and not self.has_worked_since(self._plan.row):
            yield "No edit or side effect follows the plan above."
        if self.last_reply != NONE and not self.calls_since and not self._unanswered:
            for steps in next_steps_in(masked(self._session.content(self.last_reply).text))[-2:]:
                yield f"The last reply says: {quotation(steps, 600)}"
        yield from self._how_the_last_turn_ended()
        yield from self._unfinished_work()

    def _how_the_last_turn_ended(self) -> Iterator[str]:
        if reason := self._why_it_stopped:
            yield f"The last turn did not finish: {reason}"
        elif self._question:
            how = "asking" if self._is_asking else "saying"
            yield f"The model ends by {how}: {quotation(self._question, 600)}"
        elif self.calls_since:
            last = self.calls_since[-1]
            what = (
                f"{code_span(excerpt(self._session.tool_use(last).summary, 140))}, {line_of(self._session, last.row)}"
            )
            how = "which the user refused" if last.outcome & Outcome.DENIED else "with no closing reply"
            yield f"The transcript ends at a tool call ({what}), {how}."
        words = self._last_words
        if self.calls_since and words and words.text and words.row > self._request_row and not self._unanswered:
            yield f"The user's last words were {quotation(words.text, 300)} ({line_of(self._session, words.row)})."

    def _unfinished_work(self) -> Iterator[str]:
        yield from filter(
            None, (self._work.checks.open_failure, self._work.checks.intermittent_failure, self._work.unchecked_edits)
        )
        if self._unread_ci:
            yield f"tipwatch found no final, green result of CI for {self._unread_ci}."
        yield from list(self._work.commands.unfinished())[-3:]

    def next_action(self) -> str:
        first = f"Run `git status`{self._work.other_repository}."
        if self._has_jumped:
            first = "Run `git status` and `git diff`: the other branch's edits may still be on disk."
        return f"{first} {self._step_for_the_last_turn() or self._step_for_the_work()}"

    def _step_for_the_last_turn(self) -> str:
        if self._is_interrupted:
            return "Then ask the user how to continue: they interrupted the last turn."
        if self._unanswered:
            check = f"check whether {self._work.activity.in_flight} happened, and " * bool(
                self._work.activity.in_flight
            )
            return f"Then {check}act on what the user said on {line_of(self._session, self._unanswered[-1].row)}."
        if self._plan and not self.has_worked_since(self._plan.row) and self.last_reply < self._plan.row:
            if self._plan.is_approved:
                return "Then start on the approved plan."
            return "Then ask whether to carry out the plan. It may have been approved into a fresh session."
        if self._is_asking and not self._why_it_stopped:
            return "Then see the last reply for what is still to do. The question under Open needs the user's answer."
        if self.calls_since and self.calls_since[-1].outcome & Outcome.DENIED:
            return "Then ask the user how to continue: they stopped the last call."
        if in_flight := self._work.activity.in_flight:
            check = f"Then check whether {in_flight} happened before you run anything again: its end is not recorded."
            return f"{check} After that, go on with whatever the last reply or Open leaves to do."
        if self.calls_since or self._why_it_stopped:
            in_progress = [task.title for task in self._tasks if task.state == "in progress"]
            work = quotation(in_progress[-1], 200) if in_progress else "the turn that was under way"
            return f"Then see what the last calls did, and finish {work}."
        return ""

    def _step_for_the_work(self) -> str:
        if command := self._work.checks.command_to_rerun:
            return f"Then run {command} again: it failed the last time."
        if check := self._work.checks.unfinished:
            return f"Then find out how {check} ended, or run it again, and read the model's last reply below."
        if step := self._step_for_the_tasks():
            return _after_the_last_reply(step)
        check_ci = f"see how CI ended for {self._unread_ci}" if self._unread_ci else ""
        offer = self._work.unfinished_git_work
        return _after_the_last_reply(
            self._work.refused_push
            or check_ci
            or "ask the user what comes next" + f", and whether to {offer}" * bool(offer)
        )

    def is_left_behind(self, task: Task) -> bool:
        """Return whether a task in progress is old and the only open one. The model often forgets to tick the last."""
        others = (each for each in self._tasks if each is not task)
        return task.state == "in progress" and self._is_old(task) and not any(each.is_open for each in others)

    def _is_old(self, task: Task) -> bool:
        turns = self._session.tree.turns
        return self.last_reply != NONE and turns[self.last_reply] - turns[task.row] > 1 and task.row < self._request_row

    def _step_for_the_tasks(self) -> str:
        for state, verb in _TASK_VERBS.items():
            if matching := [task for task in self._tasks if task.state == state and not self.is_left_behind(task)]:
                named = matching[-_MAX_TASKS_NAMED:] if state == "in progress" else matching[:1]
                titles = ", and ".join(quotation(task.title, 200) for task in named)
                return f"{'ask whether this earlier work is still open' if self._is_old(named[-1]) else verb}: {titles}"
        return ""

    @property
    def _why_it_stopped(self) -> str:
        session = self._session
        if self._is_interrupted:
            return "the user interrupted it."
        if errors := [row for row in session.index.failures if session.tree.spoken[row] == self._tip]:
            return f"a request failed with {quotation(session.content(errors[-1]).text, 200)}"
        reason = None if self._has_jumped else cut_short_at(session, self._tip)
        return f"{STOP_REASONS[reason]}." if reason else ""

    @property
    def _is_asking(self) -> bool:
        """Whether the turn ends with a question, and not merely with an offer."""
        return any(mark in self._question for mark in "?？") or bool(self._question and self.calls_since)

    @property
    def _question(self) -> str:
        if self._unanswered or self.last_reply == NONE:
            return ""
        if not self.calls_since:
            return closing_question(self._session.content(self.last_reply).text)
        last = self.calls_since[-1]
        return self._session.tool_use(last).question if last.effect == Effect.ASK and not last.succeeded else ""


def _after_the_last_reply(step: str) -> str:
    first = "Then read the model's last reply below: whatever it says to do or to wait for comes first."
    return f"{first} Otherwise, {step}."
