from collections.abc import Iterable

from ..analysis.analysis import Analysis
from ..analysis.stale_reads import staleness
from ..model.remote_reads import RemoteReads, may_replace_remote, resolve_remote_access
from ..model.session import Session
from ..reader.columns import NONE
from ..shell.effects import ShellEffect
from ..transcript.effect import Effect
from ..transcript.entry import Call, Outcome
from .rule import Finding, Rule

_SHOWS_A_FILE = (Effect.WRITE, Effect.READ, Effect.EDIT)
_LOCAL_REMEDY = "Nothing, as a rule: the client refuses to write over a file that has changed since it was read."


def find(analysis: Analysis) -> Iterable[Finding]:
    writes = analysis.session.remember(("stale writes", analysis.limits.stale_read_minutes), _Writes)
    writes.catch_up(analysis)
    return writes.stale


class _Writes:
    """Goes through each call once, however often the session is judged."""

    def __init__(self) -> None:
        self._start_over()

    def _start_over(self) -> None:
        self.stale: list[Finding] = []
        self._count = 0
        self._ids: set[int] = set()  # old clients copy earlier calls when they resume
        self._unanswered: list[Call] = []
        self._remote = RemoteReads()
        self._unresolved: list[Call] = []  # Possible remote reads. They are parsed only once a write follows them.
        self._local: dict[int, Call] = {}  # the last sight of each file

    def catch_up(self, analysis: Analysis) -> None:
        if any(map(_has_turned_out_otherwise, self._unanswered)):
            self._start_over()
        self._unanswered = [call for call in self._unanswered if call.result == NONE]
        new = analysis.index.calls[self._count :]
        if not any(call.effect == Effect.WRITE or may_replace_remote(call) for call in new):
            return  # The reads can wait until there is a write to check.
        for call in new:
            if not call.outcome & Outcome.FAILED and call.id not in self._ids:
                self._take(analysis, call)
            self._count += 1

    def _take(self, analysis: Analysis, call: Call) -> None:
        if call.effect in _SHOWS_A_FILE:
            read = self._local.get(call.target) if call.effect == Effect.WRITE and call.target else None
            self._local[call.target] = call
        elif may_replace_remote(call):
            read = self._read_before(analysis.session, call)
        elif call.reads or call.possible_effects & ShellEffect.READS_REMOTE:
            self._unresolved.append(call)
            read = None
        else:
            return
        if read and (age := staleness(analysis, read, call.row, analysis.index.time[call.row])):
            self.stale.append(_finding(analysis, read, call, age))
        self._ids.add(call.id)
        if call.result == NONE:
            self._unanswered.append(call)

    def _read_before(self, session: Session, call: Call) -> Call | None:
        """Return the last read of the remote resource that a call replaces, and record the call."""
        for read in self._unresolved:
            self._remote.note(resolve_remote_access(session, read))
        self._unresolved.clear()
        call = resolve_remote_access(session, call)
        last_read = self._remote.read_before(call) if call.replaces else None
        self._remote.note(call)
        return last_read


def _has_turned_out_otherwise(call: Call) -> bool:
    """Until its result comes, a call on a local file is taken to succeed, and any other to have shown nothing."""
    return bool(call.outcome & Outcome.FAILED) or (call.result != NONE and call.effect not in _SHOWS_A_FILE)


def _finding(analysis: Analysis, read: Call, write: Call, age: str) -> Finding:
    index = analysis.index
    use = analysis.session.tool_use(write)
    is_local = write.effect == Effect.WRITE
    return Finding(
        write.row,
        "STALE WRITE",
        f"{{tool}} replaced all of {{resource}}, last seen {age}.",
        {
            "resource": use.resource,
            "tool": use.label,
            "read_line": index.line[read.row],
            "age_seconds": round(index.time[write.row] - index.time[read.row]),
        },
        only_notice=is_local,
        remedy=_LOCAL_REMEDY if is_local else "",
    )


RULE = Rule(
    "stale-write",
    "warning",
    expected="A resource is read again before it is replaced.",
    sees="An MCP tool, `gh` or `curl` replaced a resource's whole body, passing no version, from a read that was 30 "
    "minutes old or came before a compaction. "
    "For a local file it is a notice, as the client has a check of its own.",
    matters="Whatever someone else changed in between is gone, with no error. The transcript shows the risk, never "
    "the loss itself.",
    remedy="Open the resource's history and look for edits between the read and the write. `tipwatch install` makes "
    "Claude Code ask before such a write.",
    find=find,
)
