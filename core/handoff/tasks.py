"""The work of a session: its tasks with the evidence for each, and what its other turns produced."""

from typing import Literal

from msgspec import Struct

from ..model.edits import edits_on
from ..model.in_context import InContext
from ..model.session import Session
from ..model.subagent import SessionFamily
from ..model.turns import calls_on, last_text_reply
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..transcript.effect import Effect
from ..transcript.entry import Call, Kind
from ..transcript.tool_results import TaskUpdate, task_updates
from .evidence import Evidence, gather_evidence
from .goal import closing_question, is_substantive_prompt

State = Literal["pending", "in progress", "done", "blocked", "needs review", "worked on"]
_RECENT_TURNS = 100  # with work in them


class Task(Struct):
    """A task of the model's own list or, in the state "worked on", a turn that produced something."""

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
        return self.state not in ("done", "worked on")


def build_ledger(family: SessionFamily, tip: int) -> list[Task]:
    session = family.session
    workspace = Workspace(session.folder)
    listed = _from_task_tools(session)
    claimed = {call.id for task in listed if task.state == "done" for call in task.calls}
    turns = _turns_with_calls(session, [call for call in calls_on(session, tip) if call.id not in claimed])
    last_edit = max((edit.row for edit in edits_on(family, tip)), default=NONE)
    for task in (*listed, *turns):
        task.elsewhere = not session.tree.leads_to(session.tree.opener[task.row], tip)
        # A task that was never closed says nothing of the work after it, which the turns list.
        task.evidence = gather_evidence(family, [] if task.is_open else task.calls, workspace, last_edit)
    last_passed = {item.what: item.row for task in (*listed, *turns) for item in task.evidence if _has_passed(item)}
    for task in listed:
        _weigh(task, last_passed)
    return sorted([*listed, *(turn for turn in turns if turn.evidence)], key=lambda task: task.row)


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
            notes, whole_list = task_updates(session.tool_use(call), session.content(call.result))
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


def _apply(note: TaskUpdate, row: int, current: dict[str, Task], tasks: list[Task], since: list[Call]) -> bool:
    """Whether the note made or closed a task, after which earlier work is no evidence for the next."""
    task, is_new = current.get(note.key), False
    if task is None and not note.title:  # the model named a number that no task has
        return False
    if task is None or (note.title and note.title != task.title and note.status == "pending"):
        is_new = True
        task = current[note.key] = Task(note.title, row)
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


def _turns_with_calls(session: Session, calls: list[Call]) -> list[Task]:
    by_opener: dict[int, list[Call]] = {}
    for call in calls:
        if call.effect != Effect.READ:
            by_opener.setdefault(_prompt_behind(session, call.row), []).append(call)
    recent = list(by_opener.items())[-_RECENT_TURNS:]
    return [Task(_what_led_to(session, opener), opener, "worked on", calls=calls) for opener, calls in recent]


def _prompt_behind(session: Session, row: int) -> int:
    """A turn that a background task's report began goes on with the person's last request."""
    tree, kind = session.tree, session.index.kind
    opener = tree.opener[row]
    while opener != NONE and kind[opener] == Kind.AUTO_PROMPT and tree.up[opener] != NONE:
        if (earlier := tree.opener[tree.up[opener]]) == NONE:
            break
        opener = earlier
    return max(opener, 0)


def _what_led_to(session: Session, opener: int) -> str:
    """The prompt. A bare "yes" comes with what it answered."""
    text = session.content(opener).text
    if session.content(opener).prompt.source == "host":
        return "a message from the host app"
    before = session.tree.up[opener]
    reply = last_text_reply(session, before) if before != NONE and not is_substantive_prompt(session, opener) else NONE
    question = closing_question(session.content(reply).text) if reply != NONE else ""
    return f"{text}, to: {question}" if question and session.content(opener).prompt.source == "person" else text


def _has_passed(item: Evidence) -> bool:
    return item.state in ("passed", "out of date")


def _weigh(task: Task, last_passed: dict[str, int]) -> None:
    """The model's word that a task is done is no evidence."""
    if task.state != "done":
        return
    bad = [item for item in task.evidence if item.is_bad and last_passed.get(item.what, NONE) < item.row]
    if bad:
        task.state, task.note = "needs review", "marked done, but " + "; ".join(map(_complaint, bad[:3]))
    elif not task.evidence:
        task.note = "not verified"


def _complaint(item: Evidence) -> str:
    return "its last check failed" if item.kind == "check" else f"{item.what} is gone"
