"""What a repaired copy of a branch would hold. Whether a repair can help is read off this plan, and nowhere else."""

from collections import Counter, defaultdict
from functools import cached_property

from ..model.in_context import InContext
from ..model.index import between
from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind, Refusal
from .moves import Meaning, Move

_COPIED = (*range(Kind.ERROR), Kind.ATTACHMENT)  # attachments carry loaded tools, skills and queued prompts
_ANSWERS = (Kind.REPLY, Kind.RESULT, Kind.SUMMARY)
_REFUSED_CONTENT: dict[Refusal, int] = {"thinking": Flag.UNSIGNED, "empty-text": Flag.BLANK, "image": Flag.IMAGE}
_CURED_BY_ANY_COPY: tuple[Refusal, ...] = ("previous-id", "encoding")  # it has no error replies, and only sound text


class RepairPlan:
    def __init__(self, session: Session, moves: list[Move], tip: int) -> None:
        self._index = session.index
        self._tree = session.tree
        self._context = InContext(session, tip)
        self.tip = tip
        self.mended: Counter[str] = Counter()
        self.paired: dict[int, set[int]] = defaultdict(set)  # for a row with calls or results, those that stay
        self._branch = self._follow_branch(moves)
        self._errors = self._trailing_errors()
        self._chain = self._without_refused_tail(self._branch)
        self.rows = self._with_parallel_calls(self._copied(self._chain))

    @cached_property
    def before_summary(self) -> set[int]:
        """The rows whose usage is that of the context before the compaction."""
        return set(self._context.kept) if self._context.summary != NONE else set()

    @cached_property
    def rejected_images(self) -> set[int]:
        """Images that a real reply followed were accepted, unless it is their number that is refused."""
        index = self._index
        if not any(index.failures[row].refusal == "image" for row in self._errors):
            return set()
        images = {row for row in self.rows if index.flags[row] & Flag.IMAGE}
        last_reply = max((row for row in self.rows if index.kind[row] == Kind.REPLY), default=NONE)
        unanswered = {row for row in images if row > last_reply}
        goes_with_its_prompt = any(index.flags[row] & Flag.IMAGE for row in self._branch[len(self._chain) :])
        return unanswered if unanswered or goes_with_its_prompt else images

    def holds(self, row: int) -> bool:
        """Whether the copy has a row, or a summary of it."""
        return row in self._row_set or self._context.where(row) == "compacted"

    def removes_cause_of(self, refusal: Refusal) -> bool:
        """Whether the branch holds the defect that an error names. Often only the running process has it."""
        index = self._index
        source = [row for row in {*self._branch, *self.rows} if index.kind[row] != Kind.ERROR]
        if refusal == "tool-pairing":
            return self._has_unpaired_calls(set(source))
        if refusal in _REFUSED_CONTENT:
            return any(index.flags[row] & _REFUSED_CONTENT[refusal] for row in source)
        return refusal in _CURED_BY_ANY_COPY

    @cached_property
    def _row_set(self) -> set[int]:
        return set(self.rows)

    def _has_unpaired_calls(self, rows: set[int]) -> bool:
        index = self._index
        first = min(rows, default=0)
        calls = [(call.row, call.id) for call in between(index.calls, first, len(index))]
        halves = [*calls, *index.results(first, len(index))]
        return any(row in rows and call_id not in self.paired.get(row, ()) for row, call_id in halves)

    def _follow_branch(self, moves: list[Move]) -> list[int]:
        """The way from the last summary to the tip, across gaps and through stranded replies."""
        stranded = {move.step.first: move.step.previous for move in moves if move.meaning is Meaning.STRANDED}
        branch = self._context.chain(detours=stranded)
        tree = self._tree
        self.mended["broken link"] = sum(row in tree.gaps and tree.up[row] != NONE for row in branch)
        self.mended["stranded reply"] = sum(row in stranded for row in branch)
        return branch

    def _trailing_errors(self) -> list[int]:
        """The failed requests since the last real reply."""
        tree = self._tree
        return [row for row in self._index.failures if tree.depth[row] and tree.reply[row] == tree.reply[self.tip]]

    def _without_refused_tail(self, branch: list[int]) -> list[int]:
        """Cut off the prompts at the end that only got errors."""
        kind = self._index.kind
        chain = list(branch)
        while chain and kind[chain[-1]] > Kind.LAST_SPOKEN:
            chain.pop()
        self.mended["error reply"] = len({*self._errors, *(row for row in chain if kind[row] == Kind.ERROR)})
        if self._errors and any(kind[row] in (Kind.REPLY, Kind.SUMMARY) for row in chain):
            while kind[chain[-1]] not in _ANSWERS:
                if kind[chain.pop()] == Kind.PROMPT:
                    self.mended["refused prompt"] += 1
        return chain

    def _copied(self, chain: list[int]) -> list[int]:
        rows = [row for row in chain if self._index.kind[row] in _COPIED]
        if chain and chain[0] in self._index.compactions:
            rows.insert(0, chain[0])  # it stays as the root, as it lists the tools that were loaded before it
        return rows

    def _with_parallel_calls(self, chain: list[int]) -> list[int]:
        """Each reply's blocks together and then all of their results, wherever those hung."""
        index = self._index
        on_chain = set(chain)
        first = min(chain, default=0)
        blocks = self._blocks_by_request(chain, first)
        answers = self._answers_by_call(on_chain, first)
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
            self.mended["parallel result"] += len(results - on_chain)
        return list(rows)

    def _blocks_by_request(self, chain: list[int], first: int) -> dict[int, list[int]]:
        """The blocks of each reply on the chain, and after them those that hang beside it in the same turn."""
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

    def _answers_by_call(self, on_chain: set[int], first: int) -> dict[int, int]:
        """The first result of each call, preferring one on the chain."""
        answers: dict[int, int] = {}
        for row, call_id in self._index.results(first, len(self._index)):
            if call_id not in answers or (row in on_chain and answers[call_id] not in on_chain):
                answers[call_id] = row
        return answers
