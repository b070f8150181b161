"""Lists a session's work: its tasks with the evidence for each, and what its other turns produced."""

from itertools import groupby
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from ..model.edits import edits_on
from ..model.in_context import InContext
from ..model.session import Session
from ..model.subagent import SessionFamily
from ..model.turns import calls_on
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..recovery.outcomes import SideEffect
from ..recovery.side_effects import side_effects_among, side_effects_on
from ..transcript.effect import Effect
from ..transcript.entry import Call, Flag, Kind
from ..transcript.tool_results import TaskUpdate, task_updates
from .evidence import Evidence, gather_evidence
from .goal import question_before

State = Literal["pending", "in progress", "done", "blocked", "needs review", "worked on"]
_MAX_WORK_TURNS = 100  # Counts only turns with tool calls.


class Task(Struct):
    """Represents a task on the model's task list or, in the state "worked on", a turn that produced something."""

    title: str
    row: int  # The index row at which its state was last set.
    state: State = "pending"
    note: str = ""
    evidence: list[Evidence] = []
    elsewhere: bool = False  # Whether its state was set on a branch other than the requested one.
    detail: str = ""
    calls: list[Call] = []
    blocked_by: tuple[str, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.state not in ("done", "worked on")


def build_ledger(family: SessionFamily, tip: int) -> list[Task]:
    session = family.session
    listed = _from_task_tools(session)
    claimed = {call.id for task in listed if task.state == "done" for call in task.calls}
    turns = _turns_with_calls(session, [call for call in calls_on(session, tip) if call.id not in claimed])
    _add_evidence(family, tip, [*listed, *turns])
    checks = (item for task in (*listed, *turns) for item in task.evidence if item.kind == "check")
    last_without_failure = max((item.row for item in checks if not item.is_bad), default=NONE)
    for task in listed:
        _verify_done_task(task, last_without_failure)
    return sorted([*listed, *(turn for turn in turns if turn.evidence)], key=lambda task: task.row)


def work_by_prompt(family: SessionFamily, tip: int) -> list[Task]:
    """Return each prompt that led to tool calls, with all that they produced, whatever the task list says."""
    turns = _turns_with_calls(family.session, calls_on(family.session, tip))
    _add_evidence(family, tip, turns)
    return turns


def _add_evidence(family: SessionFamily, tip: int, tasks: list[Task]) -> None:
    session = family.session
    workspace = Workspace(session.folder)
    last_edit = max((edit.row for edit in edits_on(family, tip)), default=NONE)
    other_calls = [call for task in tasks for call in task.calls if not session.tree.leads_to(call.row, tip)]
    effects: dict[int, list[SideEffect]] = {}
    for found in (
        side_effects_among(family, other_calls, {call.row for call in other_calls}),
        side_effects_on(family, tip),
    ):
        effects |= {row: list(group) for row, group in groupby(found, attrgetter("row"))}
    for task in tasks:
        task.elsewhere = not session.tree.leads_to(session.tree.opener[task.row], tip)
        # The calls after an open task may be unrelated to it, so they are listed under their turns instead.
        task.evidence = gather_evidence(family, [] if task.is_open else task.calls, effects, workspace, last_edit)


def _from_task_tools(session: Session) -> list[Task]:
    calls = {call.id: call for call in session.index.calls if session.tree.depth[call.row]}.values()
    current: dict[str, Task] = {}
    tasks: list[Task] = []
    recent_calls: list[Call] = []  # The calls made after the last task was created or completed.
    for call in calls:
        if call.effect != Effect.TASK:
            recent_calls.append(call)
            for task in current.values():
                if task.state == "in progress":
                    task.calls.append(call)
        elif call.succeeded:
            updates, whole_list = task_updates(session.tool_use(call), session.content(call.result))
            if whole_list:
                _drop_unlisted(session, current, tasks, {update.key for update in updates}, call.row)
            # Build a list, so that any() cannot short-circuit and skip an update.
            boundaries = [_apply_update(update, call.row, current, tasks, recent_calls) for update in updates]
            if any(boundaries):
                recent_calls = []
    for task in current.values():
        waiting_for = [current[key].title for key in task.blocked_by if key in current and current[key].is_open]
        if waiting_for and task.is_open:
            task.state = "blocked"
            task.note = f"waits for: {', '.join(waiting_for)}"
    return tasks


def _drop_unlisted(session: Session, current: dict[str, Task], tasks: list[Task], listed: set[str], row: int) -> None:
    """Remove the open tasks that the model dropped from its list, because it abandoned or reworded them.

    Tasks on a lost branch or from before the last compaction are kept, since the model could not see them.
    """
    for key in [key for key, task in current.items() if key not in listed and session.tree.leads_to(task.row, row)]:
        task = current.pop(key)
        if task.is_open and InContext(session, row).compaction < task.row:
            tasks[:] = [other for other in tasks if other is not task]


def _apply_update(
    update: TaskUpdate, row: int, current: dict[str, Task], tasks: list[Task], recent_calls: list[Call]
) -> bool:
    """Apply an update to the task list, and return whether it created or completed a task.

    If it did, earlier tool calls are not evidence for the next task.
    """
    task = current.get(update.key)
    is_new = False
    if task is None and not update.title:  # The model referred to a task id that does not exist.
        return False
    if task is None or (update.title and update.title != task.title and update.status == "pending"):
        is_new = True
        task = current[update.key] = Task(update.title, row)
        tasks.append(task)
    task.title = update.title or task.title
    task.detail = update.detail or task.detail
    task.blocked_by += update.blocked_by
    if update.status == "dropped":
        tasks[:] = [other for other in tasks if other is not task]
        del current[update.key]
    elif update.status and update.status != task.state:
        task.state = update.status  # type: ignore[assignment]
        task.row = row
        if task.state == "done":
            task.calls = task.calls or list(recent_calls)
            return True
    return is_new


def _turns_with_calls(session: Session, calls: list[Call]) -> list[Task]:
    by_opener: dict[int, list[Call]] = {}
    for call in calls:
        by_opener.setdefault(originating_prompt(session, call.row), []).append(call)
    recent = list(by_opener.items())[-_MAX_WORK_TURNS:]
    return [Task(_turn_title(session, opener), opener, "worked on", calls=calls) for opener, calls in recent]


def originating_prompt(session: Session, row: int) -> int:
    """Return the index row of the prompt that led to a transcript entry.

    A turn started by a background task's notification counts as part of the user's last request.
    """
    tree = session.tree
    kind = session.index.kind
    opener = tree.opener[row]
    while opener != NONE and kind[opener] == Kind.AUTO_PROMPT and tree.up[opener] != NONE:
        if (earlier := tree.opener[tree.up[opener]]) == NONE:
            break
        opener = earlier
    return max(opener, _start_after_compaction(session, opener, row), 0)


def _start_after_compaction(session: Session, opener: int, row: int) -> int:
    """Return the compaction at which the work on `row` began, if the prompt behind that work is not recorded, or NONE.

    Some clients compact as a prompt is sent, and then keep that prompt only in the summary. The sign of it is a
    compaction that follows a finished reply.
    """
    index, tree = session.index, session.tree
    for compaction in reversed(index.compactions):
        if opener < compaction < row and tree.leads_to(compaction, row) and tree.up[compaction] != NONE:
            last = tree.spoken[tree.up[compaction]]
            if last != NONE and index.kind[last] == Kind.REPLY and not index.flags[last] & Flag.CALLS:
                return compaction
    return NONE


def _prompt_text(session: Session, opener: int) -> str:
    """Return the text of a row that `originating_prompt` gave."""
    if opener in session.index.compactions:
        return "(the prompt that set off this compaction)"
    content = session.content(opener)
    return "(a message from the host app)" if content.prompt.source == "host" else content.text


def _turn_title(session: Session, opener: int) -> str:
    """Return a turn's prompt as its title. A bare "yes" is followed by the question that it answered."""
    text = _prompt_text(session, opener)
    question = question_before(session, opener, text)
    return f"{text} (typed after the model wrote: {question})" if question else text


def _verify_done_task(task: Task, last_without_failure: int) -> None:
    """Flag a completed task whose evidence is missing or contradicts it. The model's claim alone is not evidence."""
    if task.state != "done":
        return
    bad = [item for item in task.evidence if item.is_bad and (item.kind != "check" or last_without_failure < item.row)]
    if bad:
        task.state = "needs review"
        task.note = "marked done, but " + "; ".join(map(_describe_problem, bad[:3]))
    elif not task.evidence:
        task.note = "not verified"


def _describe_problem(item: Evidence) -> str:
    return f"{item.what} failed, and no later check was green" if item.kind == "check" else f"{item.what} is gone"
