"""Finds how a shell command ended that Claude Code ran in the background."""

import re
from typing import NamedTuple

from ..transcript.entry import Call, Flag, Kind
from .session import Session

_STARTED = re.compile(r"[^\n]{0,100}\bbackground\b[^\n]{0,40}\bID: ([\w-]+)")
_LOG = re.compile(r"Output is being written to: (\S+\.output)")
_EXIT_STATUS = re.compile(r"exit[ _]code[ >](\d+)")
_STOPPED = re.compile(r"<status>(?:killed|stopped)<|Successfully (?:stopped|killed)")
MAX_ROWS_SEARCHED = 3000
_REPORTING_KINDS = (Kind.AUTO_PROMPT, Kind.RESULT, Kind.BOOKKEEPING)


class BackgroundRun(NamedTuple):
    exit_status: int | None  # None if no later entry reports it.
    is_stopped: bool = False


def background_run(session: Session, call: Call) -> BackgroundRun | None:
    """Return what is known of a call's end, or None if it did not run in the background."""
    started = _STARTED.match(session.content(call.result).output)
    if started is None:
        return None
    index = session.index
    for row in range(call.result + 1, min(call.result + MAX_ROWS_SEARCHED, len(index))):
        if index.kind[row] in _REPORTING_KINDS or index.flags[row] & Flag.NOTIFICATION:
            report = session.content(row).report_on_task(started[1])
            if status := _EXIT_STATUS.search(report):
                return BackgroundRun(int(status[1]))
            if _STOPPED.search(report):
                return BackgroundRun(None, is_stopped=True)
    return BackgroundRun(None)


def background_logs(session: Session, call: Call) -> list[str]:
    """Return the files to which Claude Code writes a call's output, if it runs in the background."""
    return _LOG.findall(session.content(call.result).output[:500])
