"""Predicts what a resume will load, and compares that with the current conversation."""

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

_WRONG_TIP_REASONS: dict[TipBy, str] = {
    "clock": "it takes the entry with the newest timestamp, on line {line:,}",
    "file order": "it takes the entry written last, which leads to line {line:,}",
    "bookmark": "it follows an outdated bookmark to line {line:,}",
}


class Prediction:
    """Predicts the outcome of resuming a session with one client release.

    Entries are identified by index row, and each result is computed on first access.
    """

    def __init__(self, session: Session, client: Client, known_tip: int = NONE) -> None:
        """Set up a prediction. Pass `known_tip` if the client has reported its tip, so only the rest is predicted."""
        self.client = client
        self._session = session
        self._known_tip = known_tip
        self._is_linear = known_tip == NONE and not client.stops_at_progress and is_linear(session)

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
        """The entry whose broken parent link ends the loaded history, or NONE."""
        return self._load.cut_at

    @cached_property
    def loaded(self) -> set[int]:
        return set(self._load.chain)

    @cached_property
    def left_out(self) -> list[int]:
        """The last reply of each finished turn that the resume does not load, newest first."""
        if not self._may_lose_turns or not _turns_not_loaded(self._session, self._in_context, self._walked):
            return []  # Restoring parallel entries can only add to what is loaded, so it can be skipped.
        return _turns_not_loaded(self._session, self._in_context, self.loaded)

    @cached_property
    def turns_left_out(self) -> int:
        """The number of finished turns that the resume does not load, including those covered by a lost summary."""
        if not self._may_lose_turns:
            return 0
        if not _turns_in_lost_summary(self._session, self._in_context, self._walked):
            return len(self.left_out)
        return len(self.left_out) + _turns_in_lost_summary(self._session, self._in_context, self.loaded)

    @property
    def loads_every_turn(self) -> bool:
        return not self.turns_left_out

    @cached_property
    def uncertainty(self) -> str:
        """The reason why the prediction is not certain, or an empty string if it is certain."""
        if not self.client.measured:
            return f"{self.client.name} is outside the range of releases that were measured"
        return "" if self._is_linear else _uncertainty_reason(self._client_tree, self._load)

    @property
    def sentence(self) -> str:
        if self.turns_left_out:
            reason = _loss_reason(self._session, self._client_tree, self._load, *self._choice)
            outcome = f"will leave out {words.count(self.turns_left_out, 'finished turn')}: {reason}"
        elif self._is_linear or self._sends_something:
            outcome = "loads every turn of the current branch"
        else:
            outcome = "finds no conversation"
        sentence = f"A resume on {self.client.name} {outcome}."
        return f"{sentence} Not certain: {self.uncertainty}." if self.uncertainty else sentence

    @property
    def _may_lose_turns(self) -> bool:
        return not self._is_linear and self._session.tree.tip != NONE and not self._session.is_subagent

    @property
    def _sends_something(self) -> bool:
        """Whether the resumed conversation has any message. Looking for a prompt first avoids computing `sent`."""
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
    """Return the last reply of each finished turn that is in the context now but would not be after the resume."""
    tree = session.tree
    missing = []
    reply = tree.reply[tree.tip]
    while reply != NONE and tree.depth[reply] > in_context.start_depth:
        opener = tree.opener[reply]
        # A turn that stopped at a tool call is unfinished, so it counts only if its prompt is lost too.
        if reply not in loaded and (session.index.is_closing_reply(reply) or opener not in loaded):
            missing.append(reply)
        reply = tree.reply[opener] if opener != NONE else NONE
    return missing


def _turns_in_lost_summary(session: Session, in_context: InContext, loaded: set[int]) -> int:
    compaction = in_context.compaction
    if compaction == NONE or compaction in loaded or session.tree.reply[compaction] in loaded:
        return 0
    if any(row > compaction and session.index.kind[row] == Kind.SUMMARY for row in loaded):
        return 0
    return session.tree.turns[compaction]


def _loss_reason(session: Session, client_tree: ClientTree, result: LoadedChain, tip: int, chosen_by: TipBy) -> str:
    index = session.index
    tree = session.tree
    if tip == NONE:
        return "it finds no conversation in the file"
    root = result.chain[0]
    if index.kind[root] == Kind.BOUNDARY and not any(index.kind[row] == Kind.SUMMARY for row in result.sent):
        return f"the compaction on line {index.line[root]:,} has no summary"
    if tree.depth[tip] and not tree.leads_to(tree.reply[tree.tip], tip):
        return _WRONG_TIP_REASONS[chosen_by].format(line=index.line[tip])
    if result.cut_at != NONE:
        return _broken_link_reason(client_tree, result)
    if client_tree.reparented:
        return "an entry was written again under another parent"
    return "they are on a side branch that it does not load"


def _broken_link_reason(client_tree: ClientTree, result: LoadedChain) -> str:
    line = f"line {client_tree.index.line[result.cut_at]:,}"
    parent = client_tree.index.parent[result.cut_at]
    if result.met_a_cycle:
        return f"the parent links form a cycle at {line}"
    if parent < 0:
        return f"{line} continues from an entry that is missing"
    if parent < client_tree.first_row:
        return f"above 5 MiB it reads only from the last compaction, and {line} continues from before that"
    return f"{line} continues from an entry that it cannot read"


def _uncertainty_reason(tree: ClientTree, result: LoadedChain) -> str:
    """Return why a prediction is uncertain, or an empty string.

    It is uncertain for transcript structures on which real clients have differed from it, or were never measured. The
    comments name example transcripts from the client lab.
    """
    index = tree.index
    if index.has_unknown_links and any(index.kind[entry] == Kind.UNKNOWN for entry in result.chain):
        return "the chain runs through an entry of a type that was never measured"
    if result.met_a_cycle and _has_parallel_calls(tree, result.chain):  # as in mix_022
        return "Claude Code releases differ on a cycle through parallel tool calls"
    if tree.reparented and not tree.later_copy.keys().isdisjoint(index.compactions):  # as in mix_52063
        return "a compaction was written again, and an entry has changed its parent"
    if tree.lacks_summary:  # as in mix_7080
        return "a compaction kept some messages, but its summary cannot be read"
    if tree.is_large and tree.reparented:  # as in dead_duplicate_other_parent
        return "Claude Code releases differ on a large file with an entry written again under another parent"
    if tree.is_large and tree.client.tip_by != "clock" and _is_partly_reformatted(tree):  # as in dead_spaced_middle
        return "Claude Code releases differ on a large file in which some lines were reformatted"
    return ""


def _has_parallel_calls(tree: ClientTree, chain: list[int]) -> bool:
    requests = [tree.index.request[entry] for entry in chain if tree.index.flags[entry] & Flag.CALLS]
    return len(set(requests)) < len(requests)


def _is_partly_reformatted(tree: ClientTree) -> bool:
    return (
        len(tree.index.layouts) > 1
        and len({tree.index.flags[entry] & Flag.NON_COMPACT_JSON for entry in tree.parent}) > 1
    )
