"""Renders the sections of the handoff that quote the conversation: what was asked, and what the model replied."""

from collections.abc import Iterator
from operator import attrgetter

from .. import words
from ..analysis.analysis import Analysis
from ..context.summary_match import content_words, standing_instructions
from ..model.replies import deferrals_in, opening_of
from ..model.session import Session
from ..model.turns import last_text_reply, turns_newest_first
from ..model.user_words import UserWords, user_words_on, words_only_in_the_queue
from ..reader.columns import NONE
from ..redact.text import code_block, code_span, excerpt, quotation
from ..transcript.effect import Effect
from .evidence import Evidence
from .goal import (
    first_long_reply,
    latest_plan,
    latest_requests,
    latest_summary,
    question_before,
    reply_referred_to,
)
from .last_reply import last_reply_lines
from .next_step import BranchEnding
from .tasks import Task, originating_prompt, prompt_text, work_by_prompt
from .wording import format_command, format_paths, gist_of, latest, line_of, quote_ending
from .work_state import WorkState

_MAX_WORDS_SHOWN = 16
_MAX_EARLY_WORDS_SHOWN = 24  # These come before the others, and are shortened more.
_MAX_QUOTED_REQUEST_CHARS = 900
_RECENT_TURNS = 3
_MAX_GIST_CHARS = 650
_MAX_DEFERRALS = 6
_MAX_INSTRUCTIONS = 20
_MAX_DONE = 20
_MAX_LINKED = 3  # Commits and links shown for each task.
_MAX_VAGUE_GOAL_WORDS = 6  # Prompts with no more content words than this do not state a goal.
_EVIDENCE_REMARKS = {
    "replaced": " (later amended or reset)",
    "gone": " (not in the repository)",
    "unconfirmed": " (unconfirmed)",
}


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
        productive = {turn.row for turn in self.turns if any(item.kind != "check" for item in turn.evidence)}
        by_importance = sorted(self.turns, key=lambda turn: (turn.row in productive, turn.row))
        self.shown_turns = sorted(by_importance[-_MAX_DONE:], key=attrgetter("row"))
        requests = latest_requests(session, self.said, productive)
        self.request, self.earlier_requests = next(iter(requests), None), requests[1:]
        self.ending = BranchEnding(analysis, tip, self.said, self.request, [*tasks, *self.turns], self.plan, work)
        self.replies = _final_replies(session, tip)
        self.own_replies = {
            turn.opener: last_text_reply(session, turn.end) for turn in turns_newest_first(session, tip)
        }
        earlier = sorted(pair for pair in self.replies.items() if pair[1] != self.ending.last_reply)
        self.recent = dict(earlier[-_RECENT_TURNS:])  # The replies before the last, by the row of their prompt.

    def line(self, row: int) -> str:
        return line_of(self.session, row)

    def goal(self) -> Iterator[str]:
        request = self.request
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
            yield code_block(self.plan.text, 1500 if self.ending.has_worked_since(self.plan.row) else 4000)
        if not (self.plan or self.summary):
            yield from self._goal_from_first_reply()

    def _request(self, request: UserWords) -> Iterator[str]:
        opening = next(each for each in self.said if each.text)  # It is given as the user's first words.
        earlier = [each for each in self.earlier_requests if each is not opening]
        since = (each for each in self.said if earlier and earlier[0].row < each.row <= request.row)
        if any(each.kind in ("interruption", "refusal") for each in since):
            interrupted = earlier.pop(0)
            yield from self._in_full(
                "An interruption or a refusal followed this request, so it may still be the main task", interrupted
            )
            added = (each for each in self.said if each.text and interrupted.row < each.row < request.row)
            yield from latest((f"  - Then: {self._said(each)}" for each in added), 6, "  ")
            yield from self._in_full("The latest request, which may replace that one or only correct it", request)
        else:
            yield from self._in_full("The latest turns follow this request", request)
        if (reply := reply_referred_to(self.session, request)) != NONE:
            ending = quote_ending(self.session.content(reply).text, 500)
            yield f"  - The model's reply before it ({self.line(reply)}) ends: {ending}"
        yield from latest((f"  - Then: {self._said(each)}" for each in self.said if each.row > request.row), 20, "  ")
        if earlier:
            yield "- Some of the earlier requests, newest first. The latest may be only a step of one of them:"
            yield from (f"  - {self._said(each, 900 if each is earlier[0] else 300)}" for each in earlier)

    def _in_full(self, label: str, said: UserWords) -> Iterator[str]:
        is_long = len(said.text) > _MAX_QUOTED_REQUEST_CHARS and said.kind != "plan"
        yield f"- {label}: {self._said(said, 200 if is_long else _MAX_QUOTED_REQUEST_CHARS)}"
        if is_long:  # It often ends with its conditions, such as "do not push", or with the error after a pasted log.
            yield f"\n{code_block(said.text, 5000)}\n"

    def _goal_from_host_app(self, opening: UserWords | None) -> Iterator[str]:
        """Quote the message with which a host app began the session. It ends by naming the attached task."""
        for turn in self.turns[:1]:
            prompt = self.session.content(turn.row).prompt
            if prompt.source == "host" and (opening is None or opening.row > turn.row):
                ending = quote_ending(prompt.text, 400)
                yield f"- The host app began the session ({self.line(turn.row)}) with a message that ends: {ending}"

    def _goal_from_first_reply(self) -> Iterator[str]:
        """Quote the model's first long reply if no prompt states the goal, as with a slash command or attached file."""
        typed = " ".join(each.text[:500] for each in self.said)
        if (
            len(content_words(typed)) <= _MAX_VAGUE_GOAL_WORDS
            and (row := first_long_reply(self.session, self.tip)) != NONE
        ):
            yield f"\nThe model began with this ({self.line(row)}):\n"
            yield code_block(self.session.content(row).text, 700)

    def earlier_words(self) -> Iterator[str]:
        earlier = [each for each in self.said if self.request is None or each.row < self.request.row]
        earlier = [each for each in earlier if each.text or each.kind == "refusal"][1:]  # The first is under Goal.
        limit = _MAX_WORDS_SHOWN + _MAX_EARLY_WORDS_SHOWN
        early = [f"- {self._said(each, 200)}" for each in earlier[:-_MAX_WORDS_SHOWN]]
        yield from latest([*early, *map(self._exchange, earlier[-_MAX_WORDS_SHOWN:])], limit)

    def _exchange(self, said: UserWords) -> str:
        """Return a list item for what the user said, with the start of the reply if no other section gives that."""
        item = f"- {self._said(said)}"
        reply = self.replies.get(said.row, NONE)
        if reply in (NONE, self.ending.last_reply, *self.recent.values()) or any(
            said.row == turn.row for turn in self.shown_turns
        ):
            return item
        return f"{item}. The reply begins: {quotation(opening_of(self.session.content(reply).text, 400), 240)}"

    def _said(self, said: UserWords, limit: int = 400) -> str:
        text = quotation(said.text, limit)
        if len(said.text) > 2 * limit and said.kind == "prompt":  # The question often follows a pasted log.
            text += f", ending {quote_ending(said.text, 200)}"
        match said.kind:
            case "interruption":
                text = "the user interrupted the turn"
            case "refusal":
                what = "the plan" if said.about == "ExitPlanMode" else code_span(excerpt(said.about, 80))
                text = f"the user refused {what}" + f", saying {text}" * bool(said.text)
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

    def done(self) -> Iterator[str]:
        if len(self.shown_turns) < len(self.turns):
            yield f"- … and at least {words.count(len(self.turns) - len(self.shown_turns), 'other turn')}"
        yield from (self._turn(turn, self.replies.get(turn.row, NONE)) for turn in self.shown_turns)
        if titles := [task.title for task in self.tasks if task.state == "done" and not task.elsewhere]:
            listed = ", ".join(quotation(title, 80) for title in titles[-8:])
            yield f"\nThe model marked {words.count(len(titles), 'task')} done on its own list, ending with {listed}."
            yield "It wrote those titles before the work, so they may say more than was done."

    def _turn(self, turn: Task, reply: int) -> str:
        """Return a prompt with what came of it: the recorded results, and then how the turn ended."""
        lines = [f"- After {quotation(turn.title, 200)} ({self.line(turn.row)}):"]
        added = (each for each in self.said if each.kind == "prompt" and turn.row < each.row < reply)
        lines += latest((f"  - Added during the turn: {self._said(each, 200)}" for each in added), 3, "  ")
        subagents = sum(call.effect == Effect.DELEGATE and call.succeeded for call in turn.calls)
        delegated = [f"started {words.count(subagents, 'subagent')}, whose work may not be listed"] * bool(subagents)
        if results := "; ".join([*_summarize_evidence(turn.evidence), *delegated]):
            lines.append(f"  - {results[0].upper()}{results[1:]}.")
        is_stopped = any(
            each.kind == "interruption" and self.session.tree.opener[each.row] == turn.row for each in self.said
        )
        own = self.own_replies.get(turn.row, NONE)
        if NONE < own < reply:  # A background task's report then started another turn.
            lines.append(f"  - The first closing reply ({self.line(own)}): {self._gist(own)}")
        if is_stopped or reply == NONE:
            lines.append(f"  - The turn {'was interrupted' if is_stopped else 'has no reply in words'}.")
        elif reply == self.ending.last_reply or turn.row in self.recent:
            lines.append(f"  - The model's last words ({self.line(reply)}) are quoted above.")
        else:
            lines.append(f"  - The model's last words ({self.line(reply)}): {self._gist(reply)}")
        return "\n".join(lines)

    def _gist(self, reply: int) -> str:
        return gist_of(self.session.content(reply).text, _MAX_GIST_CHARS)

    def deferred(self, *, is_recent: bool) -> Iterator[str]:
        """Quote the replies that put work off. They count as open only while no work has followed them."""
        replies = sorted(set(self.own_replies.values()) - {NONE})
        rows = (row for row in replies if self.ending.has_worked_since(row) != is_recent)
        found = [(row, text) for row in rows for text in deferrals_in(self.session.content(row).text)]
        if found:
            caveat = "" if is_recent else " Work followed, so check whether it was done or dropped"
            yield f"- These replies speak of leaving something undone.{caveat}".rstrip(".") + ":"
            lines = (f"  - {quotation(text, 500)} ({self.line(row)})" for row, text in found)
            yield from latest(lines, _MAX_DEFERRALS, "  ")

    def recent_turns(self) -> Iterator[str]:
        for prompt, reply in self.recent.items():
            asked = quotation(prompt_text(self.session, prompt), 200)
            yield f"To {asked} ({self.line(prompt)}), the model's last reply ({self.line(reply)}) was:\n"
            limit = 5000 if reply == max(self.recent.values()) else 2500
            yield code_block(self.session.content(reply).text, limit) + "\n"

    def last_reply(self) -> Iterator[str]:
        reply = self.ending.last_reply
        is_outdated = self.request is not None and self.request.row > reply
        return last_reply_lines(self.session, reply, self.ending.calls_since, is_outdated=is_outdated)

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


def _summarize_evidence(evidence: list[Evidence]) -> Iterator[str]:
    files = [item for item in evidence if item.kind == "file"]
    if edited := [item.what for item in files if item.state != "gone"]:
        yield f"edited {format_paths(edited)}"
    if gone := [item.what for item in files if item.state == "gone"]:
        yield f"edited {format_paths(gone)}, now gone"
    side_effects = [item for item in evidence if item.kind in ("commit", "action")]
    linked = [item for item in side_effects if item.kind == "commit" or item.what.startswith("https://")]
    shown = linked[-_MAX_LINKED:] if linked else side_effects[-1:]
    for item in shown:
        verb = "committed" if item.kind == "commit" and not item.what.startswith("git ") else "ran"
        yield f"{verb} {format_command(item.what, 90)}{_EVIDENCE_REMARKS.get(item.state, '')}"
    if len(side_effects) > len(shown):
        yield words.count(len(side_effects) - len(shown), "more side effect")
