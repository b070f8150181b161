"""Summarizes an open session: what it and its subagents are doing, and what the user must do about it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.inputs import Clock
from ..client.processes import Process
from ..context.size import context_size
from ..model.replies import opening_of, question_in
from ..model.subagent import Subagent
from ..model.turns import last_text_reply
from ..reader.columns import NONE
from ..store.journal import last_seen
from .activity import Activity, State, TranscriptEnding, activity_of, ending_of

# What a session means for the user, most urgent first. "finished" becomes "idle" once the user has seen it.
Standing = Literal["waiting", "stopped", "finished", "working", "unknown", "idle"]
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
    turn_started: float = 0.0
    last_reply: str = ""
    question: str = ""  # The question with which that reply ends.
    seen: float = 0.0  # When the user last looked at the session on the dashboard.

    @property
    def standing(self) -> Standing:
        activity = self.activity
        if activity.stopped_by:
            return "stopped"
        return "finished" if activity.outcome and self.seen < activity.since else activity.state

    @property
    def standing_since(self) -> float:
        """Return when the standing began. Work is timed from the start of the turn, and not of its latest step."""
        is_in_turn = self.standing == "working" and self.activity.doing and self.turn_started
        return self.turn_started if is_in_turn else self.activity.since

    @property
    def summary(self) -> str:
        if self.standing != "finished":
            return self.activity.summary
        if self.activity.outcome == "no reply":
            return "finished without a reply"
        return (
            f"finished with a question: {self.question}"
            if self.question
            else f"finished: {opening_of(self.last_reply)}"
        )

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
    session, tip = analysis.session, analysis.tree.tip
    reply = session.content(last_text_reply(session, tip)).text if tip != NONE else ""
    opener = analysis.tree.opener[tip] if tip != NONE else NONE
    return status._replace(
        subagents=_oldest_first(subagents),
        turn_started=analysis.index.time[opener] if opener != NONE else 0.0,
        last_reply=reply,
        question=question_in(reply),
        seen=last_seen(analysis.inputs.events),
    )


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
