"""What the next resume will load, set against the conversation as it stands."""

from typing import NamedTuple

from .. import words
from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind
from .choosing import Basis, choose_tip
from .client_tree import ClientTree
from .clients import Client
from .loading import Load, load

_CHOICES: dict[Basis, str] = {
    "clock": "it takes the entry with the newest timestamp, on line {line:,}",
    "file order": "it takes the entry written last, which leads to line {line:,}",
    "pointer": "it follows an outdated bookmark to line {line:,}",
}


class Prediction(NamedTuple):
    client: Client
    tip: int  # all of these are rows
    attaches_to: int
    sent: list[int]
    left_out: list[int]  # the last reply of each finished turn that is not loaded, newest first
    turns_left_out: int  # these, and the turns behind a summary that is not loaded
    reason: str
    doubt: str  # why the prediction is not certain, or ""

    @property
    def whole(self) -> bool:
        return not self.turns_left_out

    @property
    def sentence(self) -> str:
        resume = f"A resume on {self.client.name}"
        if self.whole:
            said = (
                f"{resume} loads every turn of the current branch." if self.sent else f"{resume} finds no conversation."
            )
        else:
            said = f"{resume} will leave out {words.count(self.turns_left_out, 'finished turn')}: {self.reason}."
        return f"{said} Not certain: {self.doubt}." if self.doubt else said


def predict(session: Session, client: Client, known_tip: int = NONE) -> Prediction:
    """With `known_tip`, the client has said which tip it took, and only the rest is predicted."""
    index = session.index
    client_tree = ClientTree(index, client, index.offset[-1] + index.size[-1] if len(index) else 0)
    tip, basis = (known_tip, client.tip_by) if known_tip in client_tree.parent else choose_tip(client_tree)
    loaded = load(client_tree, tip) if tip != NONE else Load([], [], NONE, NONE, False)
    left_out, behind_summary = _missing_turns(session, set(loaded.chain))
    reason = _reason(session, client_tree, loaded, tip, basis) if left_out or behind_summary else ""
    turns, doubt = len(left_out) + behind_summary, _doubt(client_tree, loaded)
    return Prediction(client, tip, loaded.attaches_to, loaded.sent, left_out, turns, reason, doubt)


def _missing_turns(session: Session, loaded: set[int]) -> tuple[list[int], int]:
    """The finished turns since the last compaction that are not in `loaded`, and how many more its summary held."""
    tree, index = session.tree, session.index
    if session.is_subagent or tree.tip == NONE:
        return [], 0
    boundary = session.compaction_over(tree.tip)
    floor = 0
    if boundary != NONE:
        kept = [] if tree.leads_to(boundary, tree.tip) else session.kept_by(boundary)
        floor = tree.depth[kept[0]] if kept else tree.depth[boundary]
    missing, reply = [], tree.reply[tree.tip]
    while reply != NONE and tree.depth[reply] > floor:
        opener = tree.opener[reply]
        closing = index.flags[reply] & Flag.TEXT and not index.flags[reply] & Flag.CALLS
        if reply not in loaded and (closing or opener not in loaded):
            missing.append(reply)
        reply = tree.reply[opener] if opener != NONE else NONE
    summarised = boundary != NONE and boundary not in loaded and tree.reply[boundary] not in loaded
    summarised = summarised and not any(index.kind[row] == Kind.SUMMARY and row > boundary for row in loaded)
    return missing, tree.turns[boundary] if summarised else 0


def _reason(session: Session, client_tree: ClientTree, loaded: Load, tip: int, basis: Basis) -> str:
    index, tree = session.index, session.tree
    if tip == NONE:
        return "it finds no conversation in the file"
    if index.kind[loaded.chain[0]] == Kind.BOUNDARY and not any(index.kind[e] == Kind.SUMMARY for e in loaded.sent):
        return f"the compaction on line {index.line[loaded.chain[0]]:,} has no summary"
    if tree.depth[tip] and not tree.leads_to(tree.reply[tree.tip], tip):
        return _CHOICES[basis].format(line=index.line[tip])
    if (cut := loaded.cut_at) == NONE:
        return (
            "an entry was written again under another parent"
            if client_tree.reparented
            else "they hang beside the chain"
        )
    where = f"line {index.line[cut]:,}"
    if loaded.cycle:
        return f"the links run in a circle at {where}"
    if 0 <= index.parent[cut] < client_tree.start:
        return f"above 5 MiB it reads only from the last compaction, and {where} goes on from before that"
    return f"{where} goes on from an entry that is {'missing' if index.parent[cut] < 0 else 'not readable to it'}"


def _doubt(client_tree: ClientTree, loaded: Load) -> str:
    client, index = client_tree.client, client_tree.index
    if not client.measured:
        return f"{client.name} is outside the range of releases that were measured"
    if any(index.kind[entry] == Kind.UNKNOWN for entry in loaded.chain):
        return "the chain runs through an entry of a type that was never measured"
    several_calls = len({index.request[e] for e in loaded.chain if index.flags[e] & Flag.CALLS}) < sum(
        bool(index.flags[e] & Flag.CALLS) for e in loaded.chain
    )
    if loaded.cycle and several_calls:
        return "clients differ on a cycle through parallel calls"
    if client_tree.reparented and not client_tree.copy.keys().isdisjoint(index.compactions):
        return "a compaction was written again, and an entry has changed its parent"
    if client_tree.lacks_summary:
        return "a compaction kept some messages, but its summary cannot be read"
    if client_tree.large and client_tree.reparented:
        return "clients differ on a large file with an entry written again under another parent"
    if (
        client_tree.large
        and client.tip_by != "clock"
        and len({index.flags[e] & Flag.LOOSE for e in client_tree.parent}) > 1
    ):
        return "clients differ on a large file in which some lines were reformatted"
    return ""
