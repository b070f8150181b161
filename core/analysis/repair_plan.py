"""Plans the contents of a repaired copy of a branch. This plan alone determines whether a repair can help."""

from collections import Counter, defaultdict
from functools import cached_property

from ..model.in_context import InContext
from ..model.index import between
from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind, Refusal
from ..transcript.rewrite import RecordEdits
from .moves import Move, MoveKind
from .request_fixes import RefusedBranch, RequestFix, fix_for

_COPIED_KINDS = (*range(Kind.ERROR), Kind.ATTACHMENT)  # Attachments carry loaded tools, skills and queued prompts.
_ANSWER_KINDS = (Kind.REPLY, Kind.RESULT, Kind.SUMMARY)
_MAX_TAIL_ROWS = 200


class RepairPlan:
    def __init__(self, session: Session, moves: list[Move], tip: int, keep_turns: int = 0) -> None:
        self._session = session
        self._index = session.index
        self._tree = session.tree
        self._context = InContext(session, tip)
        self.tip = tip
        self.fixes: Counter[str] = Counter()
        self.paired: dict[int, set[int]] = defaultdict(set)  # by row, the ids of the calls and results to keep
        self._branch = self._follow_branch(moves)
        self._errors = self._trailing_errors()
        self._branch += self._tail()
        whole = self._without_refused_tail(self._branch) if self._errors else self._branch
        chain = self._last_turns(whole, keep_turns) if keep_turns else whole
        self.is_cut = len(chain) < len(whole)
        self._dropped = self._branch[len(whole) :]
        self.rows = self._with_parallel_calls(self._rows_to_copy(chain))

    @cached_property
    def refusal(self) -> Refusal | None:
        """Return why the API refused the last requests on this branch, or None if it did not."""
        refusals = (self._index.failures[row].refusal for row in reversed(self._errors))
        return next(filter(None, refusals), None)

    @cached_property
    def request_fix(self) -> RequestFix:
        if self.refusal is None or (self.is_cut and self.refusal == "too-long"):
            return RequestFix(True)
        error = next(row for row in reversed(self._errors) if self._index.failures[row].refusal)
        messages = {row for row in (*self._branch, *self.rows) if self._index.kind[row] != Kind.ERROR}
        refused_branch = RefusedBranch(
            self._session, self.rows, self._dropped, error, self._has_unpaired_calls(messages)
        )
        return fix_for(refused_branch, self.refusal)

    @property
    def needs_rewriting(self) -> bool:
        """Return whether the branch has a defect, beyond the risk that a resume chooses another branch."""
        fix_counts = (self.fixes[name] for name in ("broken link", "stranded reply", "replayed history"))
        return self.refusal is not None or any(fix_counts)

    def edits_for(self, row: int) -> RecordEdits:
        """Return the edits to apply to an entry when it is copied.

        Claude Code takes the context size from the last usage record, so usage that is no longer accurate is removed.
        """
        has_shrunk = self.is_cut or bool(self.request_fix.removals)
        is_before_summary = self._context.summary != NONE and row in self._context.kept
        return RecordEdits(
            self.paired.get(row, ()), self.request_fix.removals.get(row, ()), not (has_shrunk or is_before_summary)
        )

    def contains(self, row: int) -> bool:
        """Return whether the repaired copy contains an entry, or a compaction summary that covers it."""
        root = self.rows[0] if self.rows else NONE
        is_summarized = self._context.where(row) == "compacted" or (
            root in self._index.compactions and self._tree.leads_to(row, root)
        )
        return row in self._row_set or (is_summarized and not self.is_cut)

    @cached_property
    def _row_set(self) -> set[int]:
        return set(self.rows)

    def _has_unpaired_calls(self, rows: set[int]) -> bool:
        index = self._index
        first = min(rows, default=0)
        calls = [(call.row, call.id) for call in between(index.calls, first, len(index))]
        calls_and_results = [*calls, *index.results(first, len(index))]
        return any(row in rows and call_id not in self.paired.get(row, ()) for row, call_id in calls_and_results)

    def _follow_branch(self, moves: list[Move]) -> list[int]:
        """Return the index rows from the last summary to the tip, bridging gaps and including stranded replies."""
        stranded = {move.step.first: move.step.previous for move in moves if move.kind is MoveKind.STRANDED}
        replays = {move.step.first: move.step.previous for move in moves if move.is_replay}
        branch = self._context.chain(detours=stranded | replays)
        self.fixes["replayed history"] = sum(row in replays for row in branch)
        tree = self._tree
        self.fixes["broken link"] = sum(row in tree.gaps and tree.up[row] != NONE for row in branch)
        self.fixes["stranded reply"] = sum(row in stranded for row in branch)
        return branch

    def _tail(self) -> list[int]:
        """Return the index rows that follow the last message: commands, their output and compaction attachments."""
        index = self._index
        tree = self._tree
        end = self.tip
        for row in range(self.tip + 1, min(self.tip + _MAX_TAIL_ROWS, len(index))):
            if tree.depth[row] and (index.kind[row] <= Kind.LAST_SPOKEN or index.kind[row] == Kind.BOUNDARY):
                break
            if tree.up[row] == end and not index.flags[row] & Flag.RESUMED:
                end = row
        return list(tree.path(end, self.tip))[::-1]

    def _last_turns(self, chain: list[int], count: int) -> list[int]:
        starts = [position for position, row in enumerate(chain) if self._index.kind[row] == Kind.PROMPT]
        return chain[starts[-count] :] if len(starts) > count else chain

    def _trailing_errors(self) -> list[int]:
        """Return the index rows of the requests that failed since the last real reply."""
        tree = self._tree
        return [row for row in self._index.failures if tree.depth[row] and tree.reply[row] == tree.reply[self.tip]]

    def _without_refused_tail(self, branch: list[int]) -> list[int]:
        """Return a branch without the trailing prompts that received only errors."""
        kind = self._index.kind
        chain = list(branch)
        self.fixes["error reply"] = len({*self._errors, *(row for row in chain if kind[row] == Kind.ERROR)})
        if any(kind[row] in (Kind.REPLY, Kind.SUMMARY) for row in chain):
            end = max(position for position, row in enumerate(chain) if kind[row] in _ANSWER_KINDS) + 1
            while end < len(chain) and kind[chain[end]] in (Kind.USER_META, Kind.ATTACHMENT):  # attached to a result
                end += 1
            self.fixes["refused prompt"] = sum(kind[row] == Kind.PROMPT for row in chain[end:])
            del chain[end:]
        return chain

    def _rows_to_copy(self, chain: list[int]) -> list[int]:
        rows = [row for row in chain if self._index.kind[row] in _COPIED_KINDS]
        if chain and chain[0] in self._index.compactions:
            rows.insert(0, chain[0])  # The compaction stays as the root, because it lists the tools loaded before it.
        return rows

    def _with_parallel_calls(self, chain: list[int]) -> list[int]:
        """Return a chain with each reply's blocks together, followed by all their results, even off-chain ones."""
        index = self._index
        on_chain = set(chain)
        first = min(chain, default=0)
        blocks = self._blocks_by_request(chain, first)
        answers = self._results_by_call(on_chain, first)
        calls = defaultdict(list)
        for call in between(index.calls, first, len(index)):
            calls[call.row].append(call.id)
        rows: dict[int, None] = {}  # an ordered set
        for row in chain:
            results = set()
            for block in blocks.pop(index.request[row], []) if index.kind[row] == Kind.REPLY else [row]:
                rows.setdefault(block)
                for call_id in calls.get(block, ()):
                    answer = answers.pop(call_id, NONE)
                    if answer != NONE and answer not in rows:
                        self.paired[block].add(call_id)
                        self.paired[answer].add(call_id)
                        results.add(answer)
            rows.update(dict.fromkeys(sorted(results)))
            self.fixes["parallel result"] += len(results - on_chain)
        return list(rows)

    def _blocks_by_request(self, chain: list[int], first: int) -> dict[int, list[int]]:
        """Return the index rows of each reply's blocks: those on the chain, then off-chain ones in the same turn."""
        request_of = self._index.request
        tree = self._tree
        blocks: dict[int, list[int]] = defaultdict(list)
        for row in chain:
            if request_of[row] != NONE:
                blocks[request_of[row]].append(row)
        on_chain = set(chain)
        for row in range(first, len(request_of)):
            group = blocks.get(request_of[row])
            if group and row not in on_chain and tree.depth[row] and tree.opener[row] == tree.opener[group[0]]:
                group.append(row)
        return blocks

    def _results_by_call(self, on_chain: set[int], first: int) -> dict[int, int]:
        """Return the index row of each tool call's first result, preferring a result that is on the chain."""
        answers: dict[int, int] = {}
        for row, call_id in self._index.results(first, len(self._index)):
            if call_id not in answers or (row in on_chain and answers[call_id] not in on_chain):
                answers[call_id] = row
        return answers
