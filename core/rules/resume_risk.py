from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..analysis.moves import Meaning
from ..model.index import any_between
from ..reader.columns import NONE
from ..resume.clients import client_for
from ..resume.landing import rewound_by_hand
from ..resume.predict import Prediction
from ..transcript.entry import Flag, Kind
from .rule import Finding, Rule

_PRESUMED_ALIVE = 60  # seconds after a write, for a process that is not on the client's list


def find(analysis: Analysis) -> Iterator[Finding]:
    if analysis.tree.tip == NONE or analysis.session.is_subagent or client_for(analysis.index.version).reuses_caveat:
        return
    prediction, index, tree = analysis.prediction, analysis.index, analysis.tree
    if prediction.whole or in_passing(analysis, prediction):
        return
    if (
        prediction.doubt
        and prediction.tip != NONE
        and index.request[prediction.tip] == index.request[tree.tip] != NONE
        and prediction.left_out == [tree.tip]
    ):
        return  # at most the end of the last reply, and only by a guess
    oldest = prediction.left_out[-1] if prediction.left_out else tree.root[tree.tip]
    evidence = {
        "client": prediction.client.name,
        "turns_lost": prediction.turns_left_out,
        "tip_line": index.line[tree.tip],
        "resumes_at_line": index.line[prediction.tip] if prediction.tip != NONE else None,
        "certain": not prediction.doubt,
    }
    yield Finding(oldest, "NEXT RESUME UNSAFE", prediction.sentence, evidence, provisional=not analysis.settled)


def in_passing(analysis: Analysis, prediction: Prediction) -> bool:
    """Whether the file is only on its way somewhere: in mid-compaction, or just after a rewind."""
    index, tree, loaded = analysis.index, analysis.tree, prediction.tip
    exits = analysis.session.rows_flagged(Flag.EXITED)
    last_linked = next(row for row in reversed(range(len(index))) if index.kind[row] <= Kind.LAST_LINKED)
    alive = analysis.processes or (
        analysis.now - analysis.modified < _PRESUMED_ALIVE and not any_between(exits, last_linked, len(index))
    )
    if analysis.compactions and analysis.compactions[-1] > tree.tip:
        return bool(alive)
    if loaded > tree.tip and not tree.leads_to(tree.tip, loaded):  # a command, typed at an earlier point
        opener = tree.opener[loaded]
        typed = opener > tree.tip or index.flags[loaded] & Flag.CAVEAT
        return bool(typed) and analysis.processes < 2 and rewound_by_hand(analysis.session, tree.tip, len(index))
    if not analysis.moves or analysis.moves[-1].meaning is not Meaning.REWIND or analysis.processes > 1:
        return False
    # The bookmark from before an unmarked rewind stands until its process writes another.
    step = analysis.moves[-1].step
    return bool(alive) and not any_between(exits, step.row, len(index)) and tree.leads_to(loaded, step.previous)


RULE = Rule(
    "resume-risk",
    "warning",
    sees="The client that wrote this file would, on resuming it now, leave out finished turns.",
    matters="Nothing is lost yet, and the running session is unharmed. The next resume will lose them without a word.",
    remedy="Do not resume this session. Run `tipwatch repair` and resume the copy that it writes.",
    find=find,
)
