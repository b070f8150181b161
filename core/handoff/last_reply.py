"""Quotes the model's last reply, with what it wrote on the way there and the calls that it made afterwards."""

from collections.abc import Iterator
from itertools import takewhile

from ..model.check_output import CheckOutput
from ..model.session import Session
from ..model.turns import calls_on, last_text_reply, texts_since, turns_newest_first
from ..reader.columns import NONE
from ..redact.text import code_block, code_span, excerpt
from ..transcript.effect import Effect
from ..transcript.entry import Call, Flag, Kind
from .next_step import BranchEnding
from .tasks import originating_prompt
from .wording import gist_of, latest, line_of, quote_ending

_MAX_REPLY_CHARS = 8000
_SUMMARY_CHARS = 1500  # A closing reply this long sums up its turn, so the notes before it are not needed.
_MIN_NOTE_CHARS = 40
_MAX_NOTE_CHARS = 450
_MAX_REPORT_CHARS = 700
_MAX_EARLIER_ENDINGS = 3
_LAST_NOTES = 8
_LONGEST_NOTES = 4
_MAX_CALLS = 6
_REPORTERS = ("notification", "teammate")


def last_reply_lines(session: Session, tip: int, ending: BranchEnding, *, is_outdated: bool) -> Iterator[str]:
    reply = ending.last_reply
    if reply != NONE:
        when = f"{line_of(session, reply)}{', before the last request' * is_outdated}"
        yield f"The model wrote this on {when}. Its claims are not verified.\n"
        yield code_block(session.content(reply).text, _MAX_REPLY_CHARS) + "\n"
    yield from latest((_call_line(session, call) for call in ending.calls_since), _MAX_CALLS)
    if reply != NONE:
        yield from _reports_after(session, tip, reply)
        yield from _before_the_reply(session, ending)


def _reports_after(session: Session, tip: int, reply: int) -> Iterator[str]:
    """Quote what subagents and background tasks reported that the model never summed up."""
    index = session.index
    rows = {
        row
        for row in session.tree.path(tip, reply)
        if index.flags[row] & Flag.NOTIFICATION or index.kind[row] == Kind.AUTO_PROMPT
    }
    reports = {row: session.content(row).text for row in rows if session.content(row).prompt.source in _REPORTERS}
    delegated = (call for call in calls_on(session, tip, reply) if call.effect == Effect.DELEGATE and call.succeeded)
    reports |= {call.result: session.content(call.result).output for call in delegated}
    if reports:
        yield "\nThese reports arrived after that reply. Read them in the transcript for the whole text:\n"
        lines = (
            f"- {line_of(session, row).capitalize()}: {gist_of(reports[row], _MAX_REPORT_CHARS)}"
            for row in sorted(reports)
        )
        yield from latest(lines, _MAX_CALLS)


def _before_the_reply(session: Session, ending: BranchEnding) -> Iterator[str]:
    reply = ending.last_reply

    def length(row: int) -> int:
        return len(session.content(row).text)

    # A background task's report starts a turn of its own, so one prompt may have several closing replies.
    prompt = originating_prompt(session, reply)
    turns = takewhile(lambda turn: turn.end > prompt, turns_newest_first(session, reply))
    endings = [row for turn in turns if (row := last_text_reply(session, turn.end)) not in (NONE, reply)]
    rows = set(endings[:_MAX_EARLIER_ENDINGS])
    if ending.calls_since or length(reply) < _SUMMARY_CHARS:
        current = [row for row in rows if length(row) > length(reply) and not ending.has_worked_since(row)]
        rows |= _notes_between(session, prompt, reply)
        if (fullest := max(current, key=length, default=NONE)) != NONE:
            rows.remove(fullest)
            yield f"\nAn earlier reply since the same prompt ({line_of(session, fullest)}) is longer:\n"
            yield code_block(session.content(fullest).text, _MAX_REPLY_CHARS // 2)
    if rows:
        yield "\nSome of what the model wrote before its last reply, since the same prompt, oldest first:\n"
        for row in sorted(rows):
            yield f"- {line_of(session, row).capitalize()}: {gist_of(session.content(row).text, _MAX_NOTE_CHARS)}"


def _call_line(session: Session, call: Call) -> str:
    outcome = "it ran" if call.succeeded else "no result" if call.result == NONE else "failed or refused"
    what = code_span(excerpt(session.tool_use(call).summary, 200))
    output = (
        " … ".join(CheckOutput(session.content(call.result).output).last_lines) if call.effect == Effect.SHELL else ""
    )
    printed = f". The output ends: {quote_ending(output, _MAX_NOTE_CHARS)}" if output else ""
    return f"- Then ({line_of(session, call.row)}, {outcome}): {what}{printed}"


def _notes_between(session: Session, prompt: int, reply: int) -> set[int]:
    """Choose among what the model wrote as it worked. In a turn that was cut off, that alone says what the work is."""
    lengths = {row: len(session.content(row).text) for row in texts_since(session, prompt, reply) if row != reply}
    notes = [row for row, length in lengths.items() if length >= _MIN_NOTE_CHARS]  # Newest first.
    longest = sorted(notes[_LAST_NOTES:], key=lengths.__getitem__)[-_LONGEST_NOTES:]
    return {*notes[:_LAST_NOTES], *longest, *notes[-1:]}
