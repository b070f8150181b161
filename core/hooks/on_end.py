"""Heals a session at exit if a stale window has just pointed the next resume at an old branch. This is opt-in."""

from ..analysis.analysis import Analysis
from ..check.checker import check_session
from ..check.environment import Environment
from ..client.hook_protocol import HookEvent
from ..reader.columns import NONE
from ..recovery import healing
from ..recovery.note import note_for
from ..store.journal import Healed, Journal


def heal_if_unambiguous(event: HookEvent, journal: Journal) -> None:
    """Point the next resume at the current tip if it would otherwise load a clearly stale branch.

    Claude Code runs this hook after its last write to the transcript.
    """
    checked = check_session(event.transcript, Environment(), settled=True)
    stale = _stale_tip(checked.analysis)
    session = checked.session
    tree = checked.analysis.tree
    if stale == NONE or checked.analysis.work_tip != tree.tip:  # With a third branch, the user must choose.
        return
    turns_left = tree.turns_after(tree.fork(stale, tree.tip), stale)
    healed = Healed(session.index.end, turns_left, session.index.uuid(stale))
    healing.append(session, healing.build_healing_bookmark(checked.analysis), then=lambda: journal.add(healed))


def note_after_healing(event: HookEvent, max_chars: int) -> str:
    """Return the note for the model about the branches that self-healing left behind. A bookmark cannot carry it."""
    analysis = check_session(event.transcript, Environment(), settled=True).analysis
    tip = analysis.tree.tip
    return note_for(analysis, tip, analysis.repair_plan(tip).contains, max_chars // 2).text[:max_chars]


def _stale_tip(analysis: Analysis) -> int:
    """Return the tip of the bookmarked branch if that branch is stale, or else NONE.

    It is stale if the current branch is both newer and longer, and the user did not choose it explicitly.
    """
    tree = analysis.tree
    index = analysis.index
    prediction = analysis.next_resume.prediction
    if (
        prediction.loads_every_turn
        or prediction.chosen_by != "bookmark"
        or prediction.uncertainty
        or prediction.tip == NONE
    ):
        return NONE
    stale = tree.spoken[prediction.tip]
    current = tree.tip
    if stale == NONE or index.bookmarks[next(reversed(index.bookmarks))].explicit:
        return NONE
    fork = tree.fork(stale, current)
    is_longer = 0 < tree.turns_after(fork, stale) < tree.turns_after(fork, current)
    is_newer = index.time[current] > index.time[stale]
    return stale if is_longer and is_newer else NONE
