"""Quotes the model's last reply, with what it wrote on the way there and the calls that it made afterwards."""

from collections.abc import Iterator

from ..model.session import Session
from ..model.turns import last_text_reply, turns_newest_first
from ..reader.columns import NONE
from ..redact.text import code_block, code_span, excerpt
from ..transcript.entry import Call, Flag, Kind
from .tasks import originating_prompt
from .wording import gist_of, latest, line_of

_MAX_REPLY_CHARS = 8000
_SUMMARY_CHARS = 1500  # A closing reply this long sums up its turn, so the notes before it are not needed.
_MIN_NOTE_CHARS = 40
_MAX_NOTE_CHARS = 450
_MAX_EARLIER_ENDINGS = 3
_LAST_NOTES = 8
_LONGEST_NOTES = 4
_MAX_CALLS = 6


def last_reply_lines(session: Session, reply: int, calls_since: list[Call], *, is_outdated: bool) -> Iterator[str]:
    if reply != NONE:
        when = f"{line_of(session, reply)}{', before the last request' * is_outdated}"
        yield f"The model wrote this on {when}. Its claims are not verified.\n"
        yield code_block(session.content(reply).text, _MAX_REPLY_CHARS) + "\n"
    yield from latest((_call_line(session, call) for call in calls_since), _MAX_CALLS)
    if reply != NONE and (notes := _notes_before(session, reply, is_closing=not calls_since)):
        yield "\nSome of what it wrote before that, since the same prompt, oldest first:\n"
        for row in notes:
            yield f"- {line_of(session, row).capitalize()}: {gist_of(session.content(row).text, _MAX_NOTE_CHARS)}"


def _call_line(session: Session, call: Call) -> str:
    outcome = "it ran" if call.succeeded else "no result" if call.result == NONE else "failed or refused"
    what = code_span(excerpt(session.tool_use(call).summary, 200))
    return f"- Then ({line_of(session, call.row)}, {outcome}): {what}"


def _notes_before(session: Session, reply: int, *, is_closing: bool) -> list[int]:
    """Choose among the model's earlier texts. In a turn that was cut off, they alone say what the work is."""
    index = session.index
    prompt = originating_prompt(session, reply)
    # A background task's report starts a turn of its own, so one prompt may have several closing replies.
    endings = [last_text_reply(session, turn.end) for turn in turns_newest_first(session, reply, prompt)]
    endings = [row for row in endings if row not in (NONE, reply)][:_MAX_EARLIER_ENDINGS]
    if is_closing and len(session.content(reply).text) >= _SUMMARY_CHARS:
        return sorted(endings)
    texts = (row for row in session.tree.path(reply, prompt) if index.flags[row] & Flag.TEXT and row != reply)
    lengths = {row: len(session.content(row).text) for row in texts if index.kind[row] == Kind.REPLY}
    notes = [row for row, length in lengths.items() if length >= _MIN_NOTE_CHARS]  # Newest first.
    longest = sorted(notes[_LAST_NOTES:], key=lengths.__getitem__)[-_LONGEST_NOTES:]
    return sorted({*notes[:_LAST_NOTES], *longest, *notes[-1:], *endings})
