"""The tasks of a session, each with the evidence for where it stands."""

import re
from itertools import islice
from typing import Literal

from msgspec import Struct

from ..model.in_context import InContext
from ..model.session import Session
from ..model.subagent import Family
from ..model.turns import Turn, calls_on, is_answered, last_words, turns_up
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..transcript.entry import Call, Effect, Flag, Kind, Outcome
from ..transcript.tool_results import TaskNote, task_notes
from .evidence import Evidence, gather

State = Literal["pending", "in progress", "done", "blocked", "needs review"]
_RECENT_TURNS = 100
_CARRY_ON = re.compile(
    r"(?i)(?:please |ok,? )?(?:continue|carry on|go on|go ahead|keep going|proceed|resume|yes)\b.{0,30}"
)


class Task(Struct):
    title: str
    row: int  # where its state was last set
    state: State = "pending"
    note: str = ""
    evidence: list[Evidence] = []
    elsewhere: bool = False  # its state was set on another branch than the one asked about
    detail: str = ""
    calls: list[Call] = []
    blocked_by: tuple[str, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.state != "done"


def build_ledger(family: Family, tip: int) -> list[Task]:
    """From the task tools or, where they were not used, from the latest prompts on the way to `tip`."""
    session = family.session
    workspace = Workspace(session.folder)
    recorded = _from_task_tools(session)
    recent = [] if recorded else _requests(session, tip)
    tasks = recorded or [task for turn in recent if (task := _from_prompt(session, turn, turn.end == tip))]
    for task in tasks:
        task.elsewhere = not session.tree.leads_to(session.tree.opener[task.row], tip)
        task.evidence = gather(family, task.calls, workspace)
        _check(task, workspace, claimed=bool(recorded))
    _forgive_mended_checks(tasks)
    return tasks


def _from_task_tools(session: Session) -> list[Task]:
    calls = {call.id: call for call in session.index.calls if session.tree.depth[call.row]}.values()
    current: dict[str, Task] = {}
    tasks: list[Task] = []
    since: list[Call] = []  # the work since a task was last made or closed
    for call in calls:
        if call.effect != Effect.TASK:
            since.append(call)
            for task in current.values():
                if task.state == "in progress":
                    task.calls.append(call)
        elif call.succeeded:
            notes, whole_list = task_notes(session.tool_use(call), session.content(call.result))
            if whole_list:
                _drop_unlisted(session, current, tasks, {note.key for note in notes}, call.row)
            if any([_apply(note, call.row, current, tasks, since) for note in notes]):  # noqa: C419 (every note counts)
                since = []
    for task in current.values():
        waiting_for = [current[key].title for key in task.blocked_by if key in current and current[key].is_open]
        if waiting_for and task.is_open:
            task.state, task.note = "blocked", f"waits for: {', '.join(waiting_for)}"
    return tasks


def _drop_unlisted(session: Session, current: dict[str, Task], tasks: list[Task], listed: set[str], row: int) -> None:
    """An open task that the model took off its own list was given up or reworded. One on a lost branch was not."""
    for key in [key for key, task in current.items() if key not in listed and session.tree.leads_to(task.row, row)]:
        task = current.pop(key)
        if task.is_open and InContext(session, row).compaction < task.row:
            tasks[:] = [other for other in tasks if other is not task]


def _apply(note: TaskNote, row: int, current: dict[str, Task], tasks: list[Task], since: list[Call]) -> bool:
    """Whether the note made or closed a task, after which earlier work is no evidence for the next."""
    task, is_new = current.get(note.key), False
    if task is None or (note.title and note.title != task.title and note.status == "pending"):
        is_new = True
        task = current[note.key] = Task(note.title or f"Task {note.key}", row)
        tasks.append(task)
    task.title, task.detail = note.title or task.title, note.detail or task.detail
    task.blocked_by += note.blocked_by
    if note.status == "dropped":
        tasks[:] = [other for other in tasks if other is not task]
        del current[note.key]
    elif note.status and note.status != task.state:
        task.state, task.row = note.status, row  # type: ignore[assignment]
        if task.state == "done":
            task.calls = task.calls or list(since)
            return True
    return is_new


def _requests(session: Session, tip: int) -> list[Turn]:
    """The latest turns, oldest first. One that only carries on belongs to the request before it."""
    merged: list[Turn] = []
    for turn in reversed(list(islice(turns_up(session, tip), _RECENT_TURNS))):
        kind = session.index.kind[turn.opener]
        if kind == Kind.COMMAND and not is_answered(session, turn):
            merged[-1:] = [last._replace(end=turn.end) for last in merged[-1:]]
        elif merged and (kind == Kind.AUTO_PROMPT or _CARRY_ON.fullmatch(session.content(turn.opener).text)):
            merged[-1] = merged[-1]._replace(end=turn.end)
        else:
            merged.append(turn)
    return merged


def _from_prompt(session: Session, turn: Turn, is_last: bool) -> Task | None:
    index, tree = session.index, session.tree
    answered = is_answered(session, turn)
    title = session.content(turn.opener).text
    task = Task(title, turn.opener, "done", calls=calls_on(session, turn.end, turn.opener))
    if not answered or last_words(session, tree.spoken[turn.end]) != tree.spoken[turn.end]:
        stopped = task.calls and task.calls[-1].outcome & Outcome.DENIED
        if not is_last:
            interrupted = any(index.flags[row] & Flag.INTERRUPT for row in tree.path(turn.end, turn.opener))
            if not any(call.effect in (Effect.EDIT, Effect.WRITE, Effect.PUBLISH) for call in task.calls):
                return None  # the next prompt took its place
            task.state, task.note = (
                "needs review",
                "you stopped it part way" if stopped or interrupted else "it has no closing reply",
            )
        elif stopped or any(tree.spoken[row] == tree.spoken[turn.end] for row in index.failures):
            task.state, task.note = "blocked", "you refused a tool call" if stopped else "the last request failed"
        else:
            task.state = "in progress" if answered else "pending"
    return task


def _check(task: Task, workspace: Workspace, claimed: bool) -> None:
    if task.state == "done":
        if failed := [item for item in task.evidence if item.holds is False]:
            task.state, task.note = "needs review", "; ".join(_complaint(item) for item in failed[:3])
        elif claimed and not task.calls:
            task.state, task.note = "needs review", "called done, but no call did any work for it"
        elif not any(item.holds for item in task.evidence):
            task.note = "unverified"
    elif task.state != "needs review":
        made = [item.what for item in task.evidence if item.kind == "file" and item.holds]
        if present := made or (workspace.files_named_in(f"{task.title} {task.detail}") if claimed else []):
            exists = f"still open, but this exists: {', '.join(present[:3])}"
            task.note = f"{task.note}; {exists}" if task.note else exists


def _complaint(item: Evidence) -> str:
    return f"its last check failed (line {item.line:,})" if item.kind == "check" else f"{item.what} is gone"


def _forgive_mended_checks(tasks: list[Task]) -> None:
    """A check that failed for one task and passed later speaks for the earlier task too."""
    passed = {item.what: item.line for task in tasks for item in task.evidence if item.kind == "check" and item.holds}
    for task in tasks:
        failed = [item for item in task.evidence if item.holds is False]
        if task.state == "needs review" and len(failed) == 1 and passed.get(failed[0].what, NONE) > failed[0].line:
            task.state, task.note = "done", f"its check failed, and passed on line {passed[failed[0].what]:,}"
