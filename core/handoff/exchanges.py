"""Pairs what the user said with what the model replied, and renders the sections that only quote them."""

from collections.abc import Iterator
from functools import cached_property
from itertools import dropwhile
from operator import attrgetter

from ..analysis.analysis import Analysis
from ..context.summary_match import standing_instructions
from ..model.replies import deferrals_in
from ..model.session import Session
from ..model.turns import last_text_reply, texts_since, turns_newest_first
from ..model.user_words import UserWords, user_words_on, words_only_in_the_queue
from ..reader.columns import NONE
from ..redact.text import code_block, code_span, excerpt, masked, quotation
from .goal import (
    latest_plan,
    latest_requests,
    latest_summary,
    question_before,
)
from .last_reply import last_reply_lines
from .next_step import BranchEnding
from .tasks import Task, originating_prompt, work_by_prompt
from .wording import gist_of, latest, line_of, quote_ending
from .work_state import WorkState

_MAX_WORDS_SHOWN = 16
_MAX_EARLY_WORDS_SHOWN = 24  # These come before the others, and are shortened more.
_RECENT_TURNS = 3
_MAX_DEFERRALS = 6
_MAX_INSTRUCTIONS = 20
_MAX_DONE = 20


class Exchanges:
    def __init__(self, analysis: Analysis, tip: int, tasks: list[Task], work: WorkState) -> None:
        self.session = session = analysis.session
        self.tip = tip
        self.tasks = tasks
        self.turns = work_by_prompt(analysis.family, tip)
        self.summary = latest_summary(session, tip)
        # A repaired copy puts its pinned prompts before its first compaction, with no replies. Skip those.
        start = self.summary.row if self.summary and session.tree.reply[self.summary.row] == NONE else NONE
        said = user_words_on(session, tip)
        said += words_only_in_the_queue(session, tip, said)
        self.said = sorted((each for each in said if each.row > start), key=attrgetter("row"))
        self.plan = latest_plan(session, tip, self.said)
        self.productive = productive = {
            turn.row for turn in self.turns if any(item.kind != "check" for item in turn.evidence)
        }
        by_importance = sorted(self.turns, key=lambda turn: (turn.row in productive, turn.row))
        self.shown_turns = sorted(by_importance[-_MAX_DONE:], key=attrgetter("row"))
        requests = latest_requests(session, self.said, productive)
        self.request, self.earlier_requests = next(iter(requests), None), requests[1:]
        is_correction = len(requests) > 1 and self._cuts_into(requests[1], requests[0])
        self.interrupted_request = requests[1] if is_correction else None
        self.ending = BranchEnding(analysis, tip, self.said, self.request, [*tasks, *self.turns], self.plan, work)
        self.replies = _final_replies(session, tip)
        self.own_replies = {
            turn.opener: last_text_reply(session, turn.end) for turn in turns_newest_first(session, tip)
        }
        earlier = sorted(pair for pair in self.replies.items() if pair[1] != self.ending.last_reply)
        self.recent = dict(earlier[-_RECENT_TURNS:])  # The replies before the last, by the row of their prompt.

    def line(self, row: int) -> str:
        return line_of(self.session, row)

    def _cuts_into(self, earlier: UserWords, request: UserWords) -> bool:
        """Return whether a request came with, or right after, a refusal or interruption in the earlier one's turn."""
        before = self.said[self.said.index(request) - 1]
        stops = (each for each in (before, request) if each.kind in ("interruption", "refusal"))
        turn = originating_prompt(self.session, earlier.row)
        reply = last_text_reply(self.session, self.session.tree.up[request.row]) if request.kind != "refusal" else NONE
        return any(originating_prompt(self.session, each.row) == turn and each.row > reply for each in stops)

    def earlier_words(self) -> Iterator[str]:
        earlier = [each for each in self.said if self.request is None or each.row < self.request.row]
        earlier = list(dropwhile(lambda each: not each.text, earlier))[1:]  # The first is under Goal.
        limit = _MAX_WORDS_SHOWN + _MAX_EARLY_WORDS_SHOWN
        early = [f"- {self.quote(each, 200)}" for each in earlier[:-_MAX_WORDS_SHOWN]]
        yield from latest([*early, *map(self._exchange, earlier[-_MAX_WORDS_SHOWN:])], limit)

    def _exchange(self, said: UserWords) -> str:
        """Return a list item for what the user said, with the gist of the reply if no other section gives that."""
        item = f"- {self.quote(said)}"
        reply = self.replies.get(said.row, NONE)
        if reply in (NONE, self.ending.last_reply, *self.recent.values()) or any(
            said.row == turn.row for turn in self.shown_turns
        ):
            return item
        return f"{item}. The reply: {gist_of(self.session.content(reply).text, 450)}"

    def quote(self, said: UserWords, limit: int = 400, *, with_ending: bool = True) -> str:
        text = quotation(said.text, limit)
        # The question often follows a pasted log.
        if with_ending and len(said.text) > 2 * limit and said.kind == "prompt":
            text += f", ending {quote_ending(said.text, 200)}"
        match said.kind:
            case "interruption":
                text = "the user interrupted the turn"
            case "refusal":
                what = "the plan" if said.about == "ExitPlanMode" else code_span(excerpt(said.about, 80))
                text = f"the user refused {what}" + f", saying {text}" * bool(said.text)
                if said.text and said.choices:  # The comment often picks among them: "only fix 6".
                    text += f". The refused plan's headings were {quotation('; '.join(said.choices), 500)}"
            case "answer":
                text = f"asked {quotation(said.about, 160)}, the user answered {text}"
                if said.choices and said.text not in said.choices:
                    choices = (f"{at}. {quotation(each, 80)}" for at, each in enumerate(said.choices, 1))
                    text += f". The choices were {', '.join(choices)}"
            case "prompt" if question := question_before(self.session, said.row, said.text):
                text += f", after the model wrote {quotation(question, 200)}"
            case "plan":
                text = f"a plan to carry out, which begins {quotation(said.text, 120)}"
        return f"{text} ({self.line(said.row)})"

    def prompt_at(self, row: int) -> str:
        """Quote what opened a turn, or describe it if the user did not type it."""
        if said := next((each for each in self.said if each.row == row and each.kind in ("prompt", "plan")), None):
            return self.quote(said, 200, with_ending=False)
        if row in self.session.index.compactions:
            return f"a compaction ({self.line(row)})"
        if self.session.content(row).prompt.source == "host":
            return f"a message from the host app ({self.line(row)})"
        return f"{quotation(self.session.content(row).text, 200)} ({self.line(row)})"

    @cached_property
    def _notes(self) -> set[int]:
        """The rows of the model's texts in its latest work, during which it may have declined part of the request."""
        return set(texts_since(self.session, originating_prompt(self.session, self.tip), self.tip))

    @cached_property
    def _deferrals(self) -> dict[str, int]:
        """Each line that puts work off, with the row of the last reply that has it."""
        replies = sorted({*self.own_replies.values(), *self._notes} - {NONE})
        return {text: row for row in replies for text in deferrals_in(masked(self.session.content(row).text))}

    def deferred(self, *, is_recent: bool) -> Iterator[str]:
        """Quote the replies that put work off. They count as open in the last turn, or until other work follows."""
        notes = self._notes
        found = [
            (row, text)
            for text, row in self._deferrals.items()
            if (row in notes or not self.ending.has_worked_since(row)) == is_recent
        ]
        if found:
            caveat = "" if is_recent else " Work followed, so check whether it was done or dropped"
            yield f"- These replies speak of leaving something undone.{caveat}".rstrip(".") + ":"
            midway = {row: ", before the work went on" for row in notes if self.ending.has_worked_since(row)}
            lines = (f"  - {quotation(text, 800)} ({self.line(row)}{midway.get(row, '')})" for row, text in found)
            yield from latest(lines, _MAX_DEFERRALS, "  ")

    def recent_turns(self) -> Iterator[str]:
        for prompt, reply in self.recent.items():
            yield f"After {self.prompt_at(prompt)}, the model's last reply ({self.line(reply)}) was:\n"
            limit = 5000 if reply == max(self.recent.values()) else 2500
            yield code_block(self.session.content(reply).text, limit) + "\n"

    def last_reply(self) -> Iterator[str]:
        reply = self.ending.last_reply
        is_outdated = self.request is not None and self.request.row > reply
        return last_reply_lines(self.session, self.tip, self.ending, is_outdated=is_outdated)

    def pending_at_compaction(self, *, is_recent: bool) -> Iterator[str]:
        """Quote the summary's pending work. It is open work only until work or a new request follows."""
        if self.summary is None or not self.summary.pending:
            return
        has_new_request = self.request is not None and self.request.row > self.summary.row
        has_moved_on = has_new_request or self.ending.has_worked_since(self.summary.row)
        if has_moved_on != is_recent:
            caveat = " Do not act on it unchecked: later turns may have done or forbidden any of it." * (
                self.ending.last_reply > self.summary.row
            )
            yield f"\nPending at the last compaction ({self.line(self.summary.row)}).{caveat}\n"
            yield code_block(self.summary.pending, 1200)

    def instructions(self) -> list[str]:
        """List the sentences in which the user set a rule, such as "never commit that file"."""
        typed = (each for each in self.said if each.kind in ("prompt", "refusal"))
        rules = {rule: each.row for each in typed for rule in standing_instructions(each.text)}
        lines = (f"- {quotation(rule, 300)} ({self.line(row)})" for rule, row in rules.items())
        return ["A later prompt may have lifted any of them.\n", *latest(lines, _MAX_INSTRUCTIONS)] if rules else []


def _final_replies(session: Session, tip: int) -> dict[int, int]:
    """Return the last reply to each prompt, by row. A background task's report may have continued its work."""
    replies: dict[int, int] = {}
    compacted = (session.tree.up[row] for row in session.index.compactions if session.tree.leads_to(row, tip))
    for end in sorted({turn.end for turn in turns_newest_first(session, tip)}.union(compacted) - {NONE}, reverse=True):
        if (reply := last_text_reply(session, end)) != NONE:
            replies.setdefault(originating_prompt(session, reply), reply)
    return replies
