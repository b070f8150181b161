"""Describes a session's latest turn: what the user asked, what the model has done about it, and what it said."""

from functools import partial
from typing import NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..model.check_results import Check, find_check_result
from ..model.edits import FileEdit, edits_among
from ..model.index import between
from ..model.model_names import display_name
from ..model.session import Session
from ..model.turns import is_answered, last_text_reply, turns_newest_first
from ..reader.columns import NONE
from ..store.journal import last_seen
from ..transcript.call_body import applied_diff
from ..transcript.effect import Effect
from ..transcript.entry import Call, Kind
from ..transcript.tool_results import TaskUpdate, task_updates
from .activity import describe_call

_MAX_PROMPT_CHARS = 600
_RECENT_CALLS = 8
_MAX_CALLS_READ = 500  # Of each kind, so that a turn of many hours stays quick to describe.


class RecentCall(NamedTuple):
    text: str
    is_running: bool
    has_failed: bool


class LastTurn(NamedTuple):
    model: str = ""
    prompt: str = ""
    prompt_time: float = 0.0
    seconds: float = 0.0  # From the prompt to the latest entry.
    reply: str = ""
    files: int = 0
    lines_added: int = 0
    lines_removed: int = 0
    check: Check | None = None
    is_check_outdated: bool = False  # Whether a file was edited after it ran.
    calls: tuple[RecentCall, ...] = ()
    tasks: tuple[TaskUpdate, ...] = ()
    unseen: str = ""  # What happened since the user last looked, if that is more than this turn.


def last_turn(analysis: Analysis) -> LastTurn:
    session, index, tip = analysis.session, analysis.index, analysis.tree.tip
    if tip == NONE:
        return LastTurn()
    opener = _last_request_by_user(session)
    calls = [call for call in between(index.calls, opener, len(index)) if _is_on_branch(session, call)]
    edits = edits_among(analysis.family, calls, (pair for pair in analysis.family.by_row() if pair[0] >= opener))
    counts = [
        edit.author.cached(("lines", edit.call.id), partial(_count_lines, edit)) for edit in edits[-_MAX_CALLS_READ:]
    ]
    checked, check = _latest_check(session, calls)
    request = session.request_at(tip)
    return LastTurn(
        model=display_name(request.model) if request else "",
        prompt=words.one_line(session.content(opener).text, _MAX_PROMPT_CHARS),
        prompt_time=index.time[opener],
        seconds=max(index.time[tip] - index.time[opener], 0.0),
        reply=session.content(last_text_reply(session, tip)).text,
        files=len({edit.call.target for edit in edits}),
        lines_added=sum(added for added, _ in counts),
        lines_removed=sum(removed for _, removed in counts),
        check=check,
        is_check_outdated=bool(edits) and edits[-1].done_row > checked,
        calls=tuple(_recent_call(session, call) for call in calls[-_RECENT_CALLS:] if call.effect != Effect.TASK),
        tasks=_task_list(session, opener),
        unseen=_unseen(analysis),
    )


def _last_request_by_user(session: Session) -> int:
    """Return the row of the last prompt that the user typed, passing over notifications and local commands."""
    kind = session.index.kind
    typed = (
        turn.opener
        for turn in turns_newest_first(session, session.tree.tip)
        if kind[turn.opener] == Kind.PROMPT or (kind[turn.opener] == Kind.COMMAND and is_answered(session, turn))
    )
    return next(typed, max(session.tree.opener[session.tree.tip], 0))


def _is_on_branch(session: Session, call: Call) -> bool:
    return session.tree.leads_to(session.tree.opener[call.row], session.tree.tip)


def _count_lines(edit: FileEdit) -> tuple[int, int]:
    marks = [line[:1] for line in applied_diff(edit.use, edit.result)]
    return marks.count("+"), marks.count("-")


def _latest_check(session: Session, calls: list[Call]) -> tuple[int, Check | None]:
    for call in reversed(calls[-_MAX_CALLS_READ:]):
        if call.effect == Effect.SHELL and call.result != NONE:
            check = session.cached(("check", call.id), partial(find_check_result, session, call))
            if check:
                return call.row, check
    return NONE, None


def _recent_call(session: Session, call: Call) -> RecentCall:
    is_running = call.result == NONE
    return RecentCall(describe_call(session.tool_use(call), call), is_running, not is_running and not call.succeeded)


def _task_list(session: Session, opener: int) -> tuple[TaskUpdate, ...]:
    """Return the model's task list, if it has changed it in this turn."""
    calls = [call for call in session.index.calls if call.effect == Effect.TASK and call.succeeded][-_MAX_CALLS_READ:]
    if not calls or calls[-1].row < opener:
        return ()
    tasks: dict[str, TaskUpdate] = {}
    for call in (call for call in calls if _is_on_branch(session, call)):
        updates, is_whole_list = session.cached(("tasks", call.id), partial(_updates, session, call))
        if is_whole_list:
            tasks.clear()
        for update in updates:
            old = tasks.get(update.key, update)
            tasks[update.key] = update._replace(title=update.title or old.title, status=update.status or old.status)
            if update.status == "dropped" or (update.status == "done" and call.row < opener):
                del tasks[update.key]
    return tuple(task for task in tasks.values() if task.title)


def _updates(session: Session, call: Call) -> tuple[list[TaskUpdate], bool]:
    return task_updates(session.tool_use(call), session.content(call.result))


def _unseen(analysis: Analysis) -> str:
    seen = last_seen(analysis.inputs.events)
    first = analysis.family.row_at_time(seen) if seen else NONE
    tree = analysis.tree
    turns = tree.turns_after(first, tree.tip) if first != NONE and tree.leads_to(first, tree.tip) else 0
    if turns < 2:
        return ""
    calls = between(analysis.index.calls, first + 1, len(analysis.index))
    edits = edits_among(analysis.family, calls, (pair for pair in analysis.family.by_row() if pair[0] > first))
    counts = {
        "turn": turns,
        "changed file": len({edit.call.target for edit in edits}),
        "command": sum(call.effect == Effect.SHELL for call in calls),
    }
    work = ", ".join(words.count(number, noun) for noun, number in counts.items() if number)
    return f"Since you last looked, at {words.time_or_date(seen, analysis.inputs.clock.now)}: {work}"
