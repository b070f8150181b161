"""As a process ends, if the user has turned that on: heal a session whose resume a stale window has just spoiled."""

from ..analysis.analysis import Analysis
from ..check.checker import check_session
from ..check.environment import Environment
from ..client.hook_protocol import HookEvent
from ..reader.columns import NONE
from ..recovery import healing
from ..store.journal import Healed, Journal


def heal_if_unambiguous(event: HookEvent, journal: Journal) -> None:
    """The client runs this after its last write."""
    checked = check_session(event.transcript, Environment(), settled=True)
    stale = _stale_tip(checked.analysis)
    if stale == NONE:
        return
    session, tree = checked.session, checked.analysis.tree
    healing.append(session, healing.bookmark_that_heals(checked.analysis))
    turns_left = tree.turns_after(tree.fork(stale, tree.tip), stale)
    journal.add(Healed(session.index.end, turns_left, session.index.uuid(stale)))


def _stale_tip(analysis: Analysis) -> int:
    """The end of the branch that the bookmark names, if the other is both newer and longer, and nobody chose it."""
    tree, index = analysis.tree, analysis.index
    prediction = analysis.next_resume.prediction
    if (
        prediction.loads_every_turn
        or prediction.chosen_by != "bookmark"
        or prediction.uncertainty
        or prediction.tip == NONE
    ):
        return NONE
    stale, good = tree.spoken[prediction.tip], tree.tip
    if stale == NONE or index.bookmarks[next(reversed(index.bookmarks))].explicit:
        return NONE
    fork = tree.fork(stale, good)
    is_longer = 0 < tree.turns_after(fork, stale) < tree.turns_after(fork, good)
    is_newer = index.time[good] > index.time[stale]
    return stale if is_longer and is_newer else NONE
