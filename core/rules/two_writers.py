from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.moves import Meaning
from ..reader.columns import NONE
from ..transcript.entry import Flag
from .rule import Finding, Rule

_STILL_BOTH = 300  # seconds after a switch for which both are assumed to run, where no list of processes says


def find(analysis: Analysis) -> Iterator[Finding]:
    index = analysis.index
    switches = [move for move in analysis.moves if move.meaning is Meaning.SECOND_WRITER]
    evidence = {"processes": analysis.processes, "switch_lines": [index.line[m.step.shown] for m in switches[:20]]}
    if switches:
        last = switches[-1].step.row
        exited = any(row > last for row in analysis.session.rows_flagged(Flag.EXITED))
        unlisted = not analysis.processes and not exited and abs(analysis.now - index.time[last]) < _STILL_BOTH
        yield Finding(
            switches[0].step.shown,
            "OPEN TWICE",
            f"Two processes wrote to this session, and neither saw the other's turns "
            f"({words.count(len(switches), 'switch', 'switches')} between them).",
            evidence,
            active=analysis.processes > 1 or unlisted,
            provisional=switches[0].waiting,
        )
    elif analysis.processes > 1 and analysis.tree.tip != NONE and not analysis.session.is_subagent:
        # Keyed to the last restart, not to the tip, so that it rings once and not at every turn.
        row = (
            analysis.restarts[-1]
            if analysis.restarts and analysis.restarts[-1] < len(index)
            else analysis.tree.ancestor(analysis.tree.tip, 1)
        )
        message = f"{analysis.processes} processes have this session open. What one does, the other will not see."
        yield Finding(row, "OPEN TWICE", message, evidence)


RULE = Rule(
    "two-writers",
    "warning",
    sees="Two processes have one session open, or their turns alternate in the file.",
    matters="Each grows its own branch, and a resume loads only one: often that of the process closed last, "
    "however stale it is.",
    remedy="Close the window that you are not using first, and the one that you work in last. To work in two "
    "windows, start the second with `--fork-session`.",
    find=find,
)
