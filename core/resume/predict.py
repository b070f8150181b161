"""What a client's resume will load, set against the conversation as it stands."""

from functools import cached_property

from .. import words
from ..model.in_context import InContext
from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind
from .client_tree import ClientTree
from .clients import Client, TipBy
from .linear import is_linear
from .loading import LoadedChain
from .tip_choice import choose_tip

_WRONG_CHOICES: dict[TipBy, str] = {
    "clock": "it takes the entry with the newest timestamp, on line {line:,}",
    "file order": "it takes the entry written last, which leads to line {line:,}",
    "bookmark": "it follows an outdated bookmark to line {line:,}",
}


class Prediction:
    """Entries are given as rows. What a client loads is worked out only when it is asked for."""

    def __init__(self, session: Session, client: Client, known_tip: int = NONE) -> None:
        """With `known_tip`, the client has said which tip it took, and only the rest is predicted."""
        self.client = client
        self._session = session
        self._known_tip = known_tip
        self._is_straight = known_tip == NONE and is_linear(session)

    @property
    def tip(self) -> int:
        return self._choice[0]

    @property
    def chosen_by(self) -> TipBy:
        return self._choice[1]

    @property
    def attaches_to(self) -> int:
        return self._load.attaches_to

    @property
    def sent(self) -> list[int]:
        return self._load.sent

    @property
    def cut_at(self) -> int:
        """The entry whose broken link ends the history, or NONE."""
        return self._load.cut_at

    @cached_property
    def loaded(self) -> set[int]:
        return set(self._load.chain)

    @cached_property
    def left_out(self) -> list[int]:
        """The last reply of each finished turn that is not loaded, newest first."""
        if not self._may_lose_turns or not _turns_not_loaded(self._session, self._in_context, self._walked):
            return []  # what hangs beside the chain can only add to it
        return _turns_not_loaded(self._session, self._in_context, self.loaded)

    @cached_property
    def turns_left_out(self) -> int:
        """Those in `left_out`, and the turns behind a summary that is not loaded."""
        if not self._may_lose_turns:
            return 0
        if not _turns_behind_a_lost_summary(self._session, self._in_context, self._walked):
            return len(self.left_out)
        return len(self.left_out) + _turns_behind_a_lost_summary(self._session, self._in_context, self.loaded)

    @property
    def loads_every_turn(self) -> bool:
        return not self.turns_left_out

    @cached_property
    def uncertainty(self) -> str:
        """Why the prediction is not certain, or ""."""
        if not self.client.measured:
            return f"{self.client.name} is outside the range of releases that were measured"
        return "" if self._is_straight else _doubt(self._client_tree, self._load)

    @property
    def sentence(self) -> str:
        if self.turns_left_out:
            reason = _reason(self._session, self._client_tree, self._load, *self._choice)
            outcome = f"will leave out {words.count(self.turns_left_out, 'finished turn')}: {reason}"
        elif self._is_straight or self._sends_something:
            outcome = "loads every turn of the current branch"
        else:
            outcome = "finds no conversation"
        sentence = f"A resume on {self.client.name} {outcome}."
        return f"{sentence} Not certain: {self.uncertainty}." if self.uncertainty else sentence

    @property
    def _may_lose_turns(self) -> bool:
        return not self._is_straight and self._session.tree.tip != NONE and not self._session.is_subagent

    @property
    def _sends_something(self) -> bool:
        """A prompt always goes, so the pairing of calls and results is seldom needed to tell."""
        kinds = self._session.index.kind
        return any(kinds[entry] in (Kind.PROMPT, Kind.SUMMARY) for entry in self._load.walked) or bool(self.sent)

    @cached_property
    def _walked(self) -> set[int]:
        return set(self._load.walked)

    @cached_property
    def _in_context(self) -> InContext:
        return InContext(self._session, self._session.tree.tip)

    @cached_property
    def _client_tree(self) -> ClientTree:
        return ClientTree(self._session.index, self.client)

    @cached_property
    def _choice(self) -> tuple[int, TipBy]:
        if self._known_tip in self._client_tree.parent:
            return self._known_tip, self.client.tip_by
        return choose_tip(self._client_tree)

    @cached_property
    def _load(self) -> LoadedChain:
        return LoadedChain(self._client_tree, self.tip)


def _turns_not_loaded(session: Session, in_context: InContext, loaded: set[int]) -> list[int]:
    """The last reply of each finished turn that the model sees now, and would not after the resume."""
    tree = session.tree
    missing = []
    reply = tree.reply[tree.tip]
    while reply != NONE and tree.depth[reply] > in_context.start_depth:
        opener = tree.opener[reply]
        # A turn that stopped at a tool call is not finished, so it counts only if its prompt goes too.
        if reply not in loaded and (session.index.is_closing_reply(reply) or opener not in loaded):
            missing.append(reply)
        reply = tree.reply[opener] if opener != NONE else NONE
    return missing


def _turns_behind_a_lost_summary(session: Session, in_context: InContext, loaded: set[int]) -> int:
    compaction = in_context.compaction
    if compaction == NONE or compaction in loaded or session.tree.reply[compaction] in loaded:
        return 0
    if any(row > compaction and session.index.kind[row] == Kind.SUMMARY for row in loaded):
        return 0
    return session.tree.turns[compaction]


def _reason(session: Session, client_tree: ClientTree, result: LoadedChain, tip: int, chosen_by: TipBy) -> str:
    index = session.index
    tree = session.tree
    if tip == NONE:
        return "it finds no conversation in the file"
    root = result.chain[0]
    if index.kind[root] == Kind.BOUNDARY and not any(index.kind[row] == Kind.SUMMARY for row in result.sent):
        return f"the compaction on line {index.line[root]:,} has no summary"
    if tree.depth[tip] and not tree.leads_to(tree.reply[tree.tip], tip):
        return _WRONG_CHOICES[chosen_by].format(line=index.line[tip])
    if result.cut_at != NONE:
        return _reason_for_the_cut(client_tree, result)
    if client_tree.reparented:
        return "an entry was written again under another parent"
    return "they hang beside the chain"


def _reason_for_the_cut(client_tree: ClientTree, result: LoadedChain) -> str:
    line = f"line {client_tree.index.line[result.cut_at]:,}"
    parent = client_tree.index.parent[result.cut_at]
    if result.met_a_cycle:
        return f"the links run in a circle at {line}"
    if parent < 0:
        return f"{line} goes on from an entry that is missing"
    if parent < client_tree.first_row:
        return f"above 5 MiB it reads only from the last compaction, and {line} goes on from before that"
    return f"{line} goes on from an entry that is not readable to it"


def _doubt(tree: ClientTree, result: LoadedChain) -> str:
    """The shapes on which real clients have differed from this prediction, or were not measured.

    The comments name transcripts of the lab.
    """
    index = tree.index
    if index.has_unknown_links and any(index.kind[entry] == Kind.UNKNOWN for entry in result.chain):
        return "the chain runs through an entry of a type that was never measured"
    if result.met_a_cycle and _has_parallel_calls(tree, result.chain):  # as in mix_022
        return "clients differ on a cycle through parallel calls"
    if tree.reparented and not tree.later_copy.keys().isdisjoint(index.compactions):  # as in mix_52063
        return "a compaction was written again, and an entry has changed its parent"
    if tree.lacks_summary:  # as in mix_7080
        return "a compaction kept some messages, but its summary cannot be read"
    if tree.is_large and tree.reparented:  # as in dead_duplicate_other_parent
        return "clients differ on a large file with an entry written again under another parent"
    if tree.is_large and tree.client.tip_by != "clock" and _is_partly_reformatted(tree):  # as in dead_spaced_middle
        return "clients differ on a large file in which some lines were reformatted"
    return ""


def _has_parallel_calls(tree: ClientTree, chain: list[int]) -> bool:
    requests = [tree.index.request[entry] for entry in chain if tree.index.flags[entry] & Flag.CALLS]
    return len(set(requests)) < len(requests)


def _is_partly_reformatted(tree: ClientTree) -> bool:
    return len(tree.index.layouts) > 1 and len({tree.index.flags[entry] & Flag.LOOSE for entry in tree.parent}) > 1
