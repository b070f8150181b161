from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.moves import Move, MoveKind
from ..reader.columns import NONE
from ..transcript.entry import Kind
from .rule import Finding, Rule

_ASSUMED_OPEN_SECONDS = 300  # Without a process list, both processes count as running for this long after a switch.
_MAX_LINES = 20


def find(analysis: Analysis) -> Iterator[Finding]:
    processes = len(analysis.inputs.live_processes)
    episodes = _episodes(analysis)
    for switches in episodes:
        is_ongoing = switches is episodes[-1] and (processes > 1 or _are_assumed_open(analysis, switches[-1]))
        yield Finding(
            switches[0].step.shown,
            "OPEN TWICE",
            f"Two processes wrote to this session, and neither saw the other's turns "
            f"({words.count(len(switches), 'switch', 'switches')} between them).",
            _evidence(analysis, switches),
            active=is_ongoing,
            provisional=switches[0].waiting,
            episode=_process_ids(analysis) if is_ongoing else "",
        )
    if not episodes and processes > 1 and analysis.tree.tip != NONE and not analysis.session.is_subagent:
        message = f"{processes} processes have this session open. What one does, the other will not see."
        yield Finding(
            _last_start(analysis), "OPEN TWICE", message, _evidence(analysis, []), episode=_process_ids(analysis)
        )


def _episodes(analysis: Analysis) -> list[list[Move]]:
    """Return the switches between two writing processes, grouped into episodes that each end when a process exits."""
    episodes: list[list[Move]] = []
    for move in analysis.moves:
        if move.kind is not MoveKind.SECOND_WRITER or not _both_sent_requests(analysis, move):
            continue
        if episodes and not analysis.restarts.exited_between(episodes[-1][-1].step.row, move.step.previous):
            episodes[-1].append(move)
        else:
            episodes.append([move])
    return episodes


def _both_sent_requests(analysis: Analysis, switch: Move) -> bool:
    """Return whether the processes on both sides of a switch sent API requests.

    A host app may start a second process only to run /context, which costs the first process no turns.
    """
    tree = analysis.tree
    step = switch.step
    position = bisect_right(tree.steps, step.row, key=attrgetter("row"))
    end = tree.steps[position].previous if position < len(tree.steps) else tree.tip
    return all(
        not tree.leads_to(tree.reply[tip], step.fork) or analysis.index.kind[tip] == Kind.PROMPT
        for tip in (step.previous, end)
    )


def _are_assumed_open(analysis: Analysis, last_switch: Move) -> bool:
    row = last_switch.step.row
    if analysis.inputs.live_processes or analysis.restarts.exited_after(row):
        return False
    clock = analysis.inputs.clock
    when = analysis.index.time[row]
    return not clock.is_before(when - _ASSUMED_OPEN_SECONDS) and clock.is_before(when + _ASSUMED_OPEN_SECONDS)


def _process_ids(analysis: Analysis) -> str:
    """Return the ids of the processes that have the session open, so that an acknowledgement covers only those."""
    return " ".join(sorted(str(process.pid) for process in analysis.inputs.live_processes))


def _last_start(analysis: Analysis) -> int:
    """Return the index row of the last restart, or else the branch's first row.

    The row stays the same from turn to turn, so the warning alerts only once.
    """
    restarts = analysis.restarts.rows
    if restarts and restarts[-1] < len(analysis.index):
        return restarts[-1]
    return analysis.tree.ancestor(analysis.tree.tip, 1)


def _evidence(analysis: Analysis, switches: list[Move]) -> dict[str, Any]:
    lines = [analysis.index.line[move.step.shown] for move in switches[:_MAX_LINES]]
    return {"processes": len(analysis.inputs.live_processes), "switch_lines": lines}


RULE = Rule(
    "two-writers",
    "warning",
    expected="One process at a time writes to a session.",
    description="Two processes have one session open, or their turns alternate in the file.",
    impact="Each process writes its own branch, and a resume loads only one: often the branch of the process that "
    "closed last, however stale it is.",
    remedy="Close the window that you are not using first, and the one that you work in last. To work in two "
    "windows, start the second with `--fork-session`.",
    find=find,
)
