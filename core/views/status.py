"""An open session at a glance: what it and its subagents are doing, and how its context has grown."""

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
_MOST_TELLING: tuple[State, ...] = ("waiting", "working", "unknown", "idle")


class SubagentStatus(NamedTuple):
    id: str
    path: str
    task: str
    state: Literal["working", "done", "stopped"]
    started: float
    last_write: float
    tokens: int  # in its context
    doing: str


class Status(NamedTuple):
    process: Process  # of several, the one with the most to tell
    activity: Activity
    subagents: tuple[SubagentStatus, ...] = ()
    history: tuple[int, ...] = ()  # the context's size at a few recent requests

    @property
    def working_subagents(self) -> list[SubagentStatus]:
        return [subagent for subagent in self.subagents if subagent.state == "working"]


def status_of(analysis: Analysis) -> Status | None:
    """None if no process has the session open."""
    if not analysis.inputs.processes:
        return None
    endings = [ending_of(subagent.session) for subagent in analysis.family.subagents]
    subagents = _subagent_statuses(analysis, endings)
    at_work = [ending for ending, subagent in zip(endings, subagents, strict=True) if subagent.state == "working"]
    status = _most_telling(analysis.inputs.processes, ending_of(analysis.session), at_work, analysis.inputs.clock)
    return status._replace(subagents=_oldest_first(subagents), history=_history(analysis))


def status_without_transcript(processes: Sequence[Process], clock: Clock) -> Status:
    """For a session that has had no prompt yet, or whose transcript has not been read."""
    return _most_telling(processes, TranscriptEnding(), [], clock)


def subagents_of(analysis: Analysis) -> tuple[SubagentStatus, ...]:
    endings = [ending_of(subagent.session) for subagent in analysis.family.subagents]
    return _oldest_first(_subagent_statuses(analysis, endings))


def _most_telling(
    processes: Sequence[Process], ending: TranscriptEnding, subagents: list[TranscriptEnding], clock: Clock
) -> Status:
    statuses = (Status(process, activity_of(process, ending, subagents, clock)) for process in processes)
    return min(statuses, key=lambda status: _MOST_TELLING.index(status.activity.state))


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
    # It dies with its process, and a process reports itself idle only once its subagents have ended.
    may_run = (process for process in processes if process.status not in ("idle", "shell"))
    return "working" if any(process.started <= ending.time for process in may_run) else "stopped"


def _history(analysis: Analysis) -> tuple[int, ...]:
    recent = analysis.requests[-_HISTORY_REQUESTS:]
    points = min(_HISTORY_POINTS, len(recent))
    return tuple(recent[len(recent) * point // points - 1].tokens for point in range(1, points + 1))
