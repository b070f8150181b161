from collections.abc import Iterable

from ..analysis.analysis import Analysis
from ..analysis.stale_reads import staleness
from ..model.remote_reads import RemoteReads, may_replace_remote, resolve_remote_access
from ..model.session import Session
from ..reader.columns import NONE
from ..shell.effects import ShellEffect
from ..transcript.effect import Effect
from ..transcript.entry import Call, Outcome
from ..transcript.listings import resource_name
from .rule import Finding, Rule

_LOCAL_FILE_EFFECTS = (Effect.WRITE, Effect.READ, Effect.EDIT)
_LOCAL_REMEDY = "Usually no action is needed: Claude Code refuses to overwrite a file that changed since it was read."


def find(analysis: Analysis) -> Iterable[Finding]:
    scanner = analysis.session.cached(("stale writes", analysis.limits.stale_read_minutes), _StaleWriteScanner)
    scanner.catch_up(analysis)
    return scanner.stale


class _StaleWriteScanner:
    """Finds stale writes incrementally, so that repeated checks of a session process each tool call only once."""

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self.stale: list[Finding] = []
        self._count = 0
        self._ids: set[int] = set()  # Old clients copy earlier calls when they resume.
        self._pending: list[Call] = []
        self._remote = RemoteReads()
        self._unresolved: list[Call] = []  # Possible remote reads. They are parsed only once a write follows them.
        self._local: dict[int, Call] = {}  # the last call that read or wrote each file

    def catch_up(self, analysis: Analysis) -> None:
        if any(map(_contradicts_assumption, self._pending)):
            self._reset()
        self._pending = [call for call in self._pending if call.result == NONE]
        new = analysis.index.calls[self._count :]
        if not any(call.effect == Effect.WRITE or may_replace_remote(call) for call in new):
            return  # The reads can wait until there is a write to check.
        for call in new:
            if not call.outcome & Outcome.FAILED and call.id not in self._ids:
                self._process_call(analysis, call)
            self._count += 1

    def _process_call(self, analysis: Analysis, call: Call) -> None:
        if call.effect in _LOCAL_FILE_EFFECTS:
            read = self._local.get(call.target) if call.effect == Effect.WRITE and call.target else None
            self._local[call.target] = call
        elif may_replace_remote(call):
            read = self._read_before(analysis.session, call)
        elif call.reads or call.possible_effects & ShellEffect.READS_REMOTE:
            self._unresolved.append(call)
            read = None
        else:
            return
        when = analysis.index.time[call.row]
        if read and (age := staleness(analysis, read, call.row, when, lambda: analysis.session.tool_use(call))):
            self.stale.append(_finding(analysis, read, call, age))
        self._ids.add(call.id)
        if call.result == NONE:
            self._pending.append(call)

    def _read_before(self, session: Session, call: Call) -> Call | None:
        """Return the last read of the remote resource that a call replaces, and record the call."""
        for read in self._unresolved:
            self._remote.note(resolve_remote_access(session, read))
        self._unresolved.clear()
        call = resolve_remote_access(session, call)
        last_read = self._remote.read_before(call) if call.replaces else None
        self._remote.note(call)
        return last_read


def _contradicts_assumption(call: Call) -> bool:
    """Return whether a tool call's result invalidates what was assumed while the call was pending.

    A pending call on a local file is assumed to succeed, and any other pending call to have returned no content.
    """
    return bool(call.outcome & Outcome.FAILED) or (call.result != NONE and call.effect not in _LOCAL_FILE_EFFECTS)


def _finding(analysis: Analysis, read: Call, write: Call, age: str) -> Finding:
    index = analysis.index
    use = analysis.session.tool_use(write)
    is_local = write.effect == Effect.WRITE
    return Finding(
        write.row,
        "STALE WRITE",
        f"{{tool}} replaced all of {{name}}, last seen {age}.",
        {
            "resource": use.resource,
            "name": use.resource if is_local else resource_name(use, analysis.session.content(read.result).output),
            "tool": use.label,
            "read_line": index.line[read.row],
            "age_seconds": round(index.time[write.row] - index.time[read.row]),
        },
        only_notice=is_local,
        needs_no_action=is_local,
        remedy=_LOCAL_REMEDY if is_local else "",
    )


RULE = Rule(
    "stale-write",
    "warning",
    expected="A resource is read again before it is replaced.",
    description="An MCP tool, `gh` or `curl` replaced a resource's whole body without a version check, based on a "
    "read that was at least 30 minutes old or came before a compaction. A listing that returned the whole body counts "
    "as a read. For a local file it is a notice that only JSON lists, because Claude Code has its own check.",
    impact="Any change that someone else made in between is overwritten, with no error. The transcript shows the "
    "risk, never the loss itself.",
    remedy="Open the resource's history and look for edits between the read and the write. `tipwatch install` makes "
    "Claude Code ask before such a write.",
    find=find,
)
