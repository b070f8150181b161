"""Summarizes an open session: what it and its subagents are doing, and how its context has grown."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.inputs import Clock
from ..client.processes import Process
from ..context.size import context_size
from ..model.subagent import Subagent
from .activity import Activity, State, TranscriptEnding, activity_of, ending_of

_HISTORY_POINTS = 6
_HISTORY_REQUESTS = 200
_STATE_PRIORITY: tuple[State, ...] = ("waiting", "working", "unknown", "idle")


class SubagentStatus(NamedTuple):
    id: str
    path: str
    task: str
    state: Literal["working", "done", "stopped"]
    started: float
    last_write: float
    tokens: int  # The size of its context.
    doing: str


class Status(NamedTuple):
    process: Process  # If there are several, the one whose state has the highest priority.
    activity: Activity
    subagents: tuple[SubagentStatus, ...] = ()
    history: tuple[int, ...] = ()  # The context size at a few recent requests.

    @property
    def working_subagents(self) -> list[SubagentStatus]:
        return [subagent for subagent in self.subagents if subagent.state == "working"]


def status_of(analysis: Analysis) -> Status | None:
    """Return a session's status, or None if no process has it open."""
    processes = analysis.inputs.processes or analysis.inputs.stopped_jobs
    if not processes:
        return None
    endings = [ending_of(subagent.session) for subagent in analysis.family.subagents]
    subagents = _subagent_statuses(analysis, endings)
    working_endings = [
        ending for ending, subagent in zip(endings, subagents, strict=True) if subagent.state == "working"
    ]
    status = _highest_priority_status(processes, ending_of(analysis.session), working_endings, analysis.inputs.clock)
    return status._replace(subagents=_oldest_first(subagents), history=_history(analysis))


def status_without_transcript(processes: Sequence[Process], clock: Clock) -> Status:
    """Return the status of a session that has no prompt yet, or whose transcript has not been read."""
    return _highest_priority_status(processes, TranscriptEnding(), [], clock)


def subagents_of(analysis: Analysis) -> tuple[SubagentStatus, ...]:
    endings = [ending_of(subagent.session) for subagent in analysis.family.subagents]
    return _oldest_first(_subagent_statuses(analysis, endings))


def _highest_priority_status(
    processes: Sequence[Process], ending: TranscriptEnding, subagents: list[TranscriptEnding], clock: Clock
) -> Status:
    statuses = (Status(process, activity_of(process, ending, subagents, clock)) for process in processes)
    return min(statuses, key=lambda status: _STATE_PRIORITY.index(status.activity.state))


def _oldest_first(subagents: list[SubagentStatus]) -> tuple[SubagentStatus, ...]:
    return tuple(sorted(subagents, key=lambda subagent: subagent.started))


def _subagent_statuses(analysis: Analysis, endings: list[TranscriptEnding]) -> list[SubagentStatus]:
    pairs = zip(analysis.family.subagents, endings, strict=True)
    return [_subagent_status(subagent, ending, analysis.inputs.processes) for subagent, ending in pairs]


def _subagent_status(subagent: Subagent, ending: TranscriptEnding, processes: Sequence[Process]) -> SubagentStatus:
    session = subagent.session
    state = _state_of(ending, processes)
    return SubagentStatus(
        id=words.one_line(subagent.id, 100),
        path=str(session.path),
        task=words.one_line(subagent.task),
        state=state,
        started=subagent.started,
        last_write=ending.time,
        tokens=context_size(session, session.tree.tip),
        doing=ending.doing if state != "done" else "",
    )


def _state_of(ending: TranscriptEnding, processes: Sequence[Process]) -> Literal["working", "done", "stopped"]:
    if ending.kind in ("finished", "replied"):
        return "done"
    if ending.kind in ("interrupted", "error"):
        return "stopped"
    # A subagent ends with its process, and a process reports idle only after its subagents have ended.
    active_processes = (process for process in processes if process.status not in ("idle", "shell"))
    return "working" if any(process.started <= ending.time for process in active_processes) else "stopped"


def _history(analysis: Analysis) -> tuple[int, ...]:
    recent = analysis.requests[-_HISTORY_REQUESTS:]
    points = min(_HISTORY_POINTS, len(recent))
    return tuple(recent[len(recent) * point // points - 1].tokens for point in range(1, points + 1))
