"""Renders the handoff's Goal: the latest request, and the earlier ones that it may be a step of."""

import re
from collections.abc import Iterator

from ..context.summary_match import content_words
from ..model.user_words import UserWords
from ..reader.columns import NONE
from ..redact.text import code_block
from ..transcript.effect import Effect
from .exchanges import Exchanges
from .goal import first_long_reply, latest_requests, reply_referred_to, says_enough
from .wording import latest, quote_ending

_MAX_QUOTED_REQUEST_CHARS = 900
_MANY_FILES = 3
_MAX_PLAN_CHARS = 2500
_MAX_UNSTARTED_PLAN_CHARS = 12_000  # The new session has to carry it out.
_MAX_VAGUE_GOAL_WORDS = 6  # Prompts with no more content words than this do not state a goal.
_VERIFICATION = re.compile(r"(?im)^#+ (?:verification|test plan|testing)")


class GoalSection:
    def __init__(self, exchanges: Exchanges) -> None:
        self.exchanges = exchanges
        self.session = exchanges.session
        self.said = exchanges.said
        self.summary = exchanges.summary
        self.plan = exchanges.plan
        self.line = exchanges.line

    def lines(self) -> Iterator[str]:
        request = self.exchanges.request
        opening = next((each for each in self.said if each.text), None)
        lacks_the_start = self.summary is not None and (opening is None or opening.row > self.summary.row)
        if request:
            yield from self._request(request)
        if lacks_the_start:
            yield "- The first request is not on this branch, which begins at a compaction."
        elif opening and opening is not request and not (request and opening.row > request.row):
            yield from self._in_full("The user's first words", opening)
        yield from self._goal_from_host_app(opening)
        if self.summary and (self.summary.intent or lacks_the_start):
            yield f"\nThe model's own summary, from the last compaction ({self.line(self.summary.row)}):\n"
            yield code_block(self.summary.intent or self.session.content(self.summary.row).text, 1500)
        if self.plan:
            which = "that was approved" if self.plan.is_approved else "was proposed, and not approved in this session"
            yield f"\nThe last plan {which} ({self.line(self.plan.row)}):\n"
            is_started = self.exchanges.ending.has_worked_since(self.plan.row)
            yield code_block(self.plan.text, _MAX_PLAN_CHARS if is_started else _MAX_UNSTARTED_PLAN_CHARS)
            if is_started and _VERIFICATION.search(self.plan.text):
                yield "\nCompare the plan's verification steps with the checks below: some may not have run."
        if not (self.plan or self.summary):
            yield from self._goal_from_first_reply()

    def _request(self, request: UserWords) -> Iterator[str]:
        opening = next(each for each in self.said if each.text)  # It is given as the user's first words.
        earlier = [each for each in self.exchanges.earlier_requests if each is not opening]
        if earlier and earlier[0] is self.exchanges.interrupted_request:
            interrupted = earlier.pop(0)
            yield from self._in_full(
                "The user interrupted a turn on this request, which may still be the main task", interrupted
            )
            added = (each for each in self.said if each.text and interrupted.row < each.row < request.row)
            yield from latest((f"  - Then: {self.exchanges.quote(each)}" for each in added), 6, "  ")
            yield from self._in_full(
                "The user then said this, which may replace that request or only correct it", request
            )
        else:
            yield from self._in_full("The latest turns follow this request", request)
        if (reply := reply_referred_to(self.session, request)) != NONE:
            ending = quote_ending(self.session.content(reply).text, 500)
            yield f"  - The model's reply before it ({self.line(reply)}) ends: {ending}"
        yield from latest(
            (f"  - Then: {self.exchanges.quote(each)}" for each in self.said if each.row > request.row), 20, "  "
        )
        if earlier:
            yield "- Some of the earlier requests, newest first. The latest may be only a step of one of them:"
            yield from (f"  - {self.exchanges.quote(each, 900 if each is earlier[0] else 300)}" for each in earlier)
        yield from self._prompts_behind_edits([request, opening, *self.exchanges.earlier_requests])

    def _prompts_behind_edits(self, shown: list[UserWords]) -> Iterator[str]:
        """Quote the prompts behind the latest and the largest edits, unless they are among the requests shown."""
        edits = {turn.row: sum(item.kind == "file" for item in turn.evidence) for turn in self.exchanges.turns}
        rows = sorted(row for row, count in edits.items() if count)
        largest = max(rows, key=lambda row: (edits[row], row), default=NONE)
        labels = {largest: "A turn with many edits"} if edits.get(largest, 0) >= _MANY_FILES else {}
        labels |= dict.fromkeys(rows[-1:], "A recent turn with edits")
        for row, label in sorted(labels.items(), reverse=True):
            if row < shown[0].row and all(each.row != row for each in shown):
                yield f"- {label} came after {self.exchanges.prompt_at(row)}"
                yield from self._context_of(row, shown)

    def _context_of(self, row: int, shown: list[UserWords]) -> Iterator[str]:
        if not says_enough(self.session.content(row).text):
            before = [each for each in self.said if each.row < row]
            for request in latest_requests(self.session, before, self.exchanges.productive)[:1]:
                if request not in shown:
                    yield f"  - Before that, the user wrote {self.exchanges.quote(request)}"

    def _in_full(self, label: str, said: UserWords) -> Iterator[str]:
        is_long = len(said.text) > _MAX_QUOTED_REQUEST_CHARS and said.kind != "plan"
        yield f"- {label}: {self.exchanges.quote(said, 200 if is_long else _MAX_QUOTED_REQUEST_CHARS)}"
        if is_long:  # It often ends with its conditions, such as "do not push", or with the error after a pasted log.
            yield f"\n{code_block(said.text, 5000)}\n"

    def _goal_from_host_app(self, opening: UserWords | None) -> Iterator[str]:
        """Quote the message with which a host app began the session. It ends by naming the attached task."""
        for turn in self.exchanges.turns[:1]:
            prompt = self.session.content(turn.row).prompt
            if prompt.source == "host" and (opening is None or opening.row > turn.row):
                ending = quote_ending(prompt.text, 400)
                yield f"- The host app began the session ({self.line(turn.row)}) with a message that ends: {ending}"
                for call in turn.calls[:1]:
                    is_read = call.effect == Effect.READ and call.succeeded
                    if is_read and self.session.tool_use(call).target in prompt.text:
                        yield f"\nThe model read the attached file ({self.line(call.row)}):\n"
                        yield code_block(self.session.content(call.result).output, 1500)

    def _goal_from_first_reply(self) -> Iterator[str]:
        """Quote the model's first long reply if no prompt states the goal, as with a slash command or attached file."""
        typed = " ".join(each.text[:500] for each in self.said)
        if (
            len(content_words(typed)) <= _MAX_VAGUE_GOAL_WORDS
            and (row := first_long_reply(self.session, self.exchanges.tip)) != NONE
        ):
            yield f"\nThe model began with this ({self.line(row)}):\n"
            yield code_block(self.session.content(row).text, 700)
