"""Reads everything that the user said on a branch. The handoff, the compaction audit and pins all read it here."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..reader.columns import NONE
from ..transcript.effect import Effect
from ..transcript.entry import Call, Flag, Kind, Outcome
from .branches import linked_row_near
from .session import Session
from .turns import calls_on, user_prompts_on

WordsKind = Literal["prompt", "command", "plan", "refusal", "answer", "interruption", "queued"]

# The queue also holds the client's notes on its own tasks, as JSON, and commands for the client, such as /clear.
_NOT_A_PROMPT = re.compile(r'\{"task_id":|/[\w:-]+\Z')


class UserWords(NamedTuple):
    row: int
    kind: WordsKind  # A "plan" was passed to a fresh context as a prompt. A "queued" prompt never reached the model.
    text: str  # Empty for an interruption, and for a refusal without a comment.
    about: str = ""  # The call that was refused, or the question that was answered.
    choices: tuple[str, ...] = ()  # The answers that the question offered, or the headings of a refused plan.


def user_words_on(session: Session, tip: int, fork: int = NONE) -> list[UserWords]:
    """Return what the user said after `fork` on the path to `tip`, oldest first."""
    if tip == NONE:
        return []
    tree = session.tree
    found = [words for row in user_prompts_on(session, tip, fork) for words in _prompt_at(session, row)]
    replies = [words for call in calls_on(session, tip, fork) for words in _reply_to(session, call)]
    refused = {words.row for words in replies if words.kind == "refusal"}
    for row in session.index.rows_flagged(Flag.INTERRUPT):
        is_on_branch = row > fork and (tree.leads_to(row, tip) or tree.spoken[row] == tip)
        stopped = tree.spoken[row]  # Stopping the answer to a background task's report says nothing about the work.
        is_about_work = stopped != NONE and stopped not in refused and session.index.kind[stopped] != Kind.AUTO_PROMPT
        if is_on_branch and is_about_work and session.index.cut_short.get(row) != "shutdown":
            found.append(UserWords(row, "interruption", ""))
    return sorted([*found, *replies], key=lambda words: words.row)


def words_only_in_the_queue(session: Session, tip: int, said: list[UserWords]) -> list[UserWords]:
    """Return the prompts that were typed during a turn on the path to `tip`, and that `said` lacks.

    Older clients give such a prompt to the model without writing an entry for it, so the queue is its only record.
    The same holds for a prompt that set off a compaction.
    Prompts that are still in the queue when the file ends are included too.
    """
    tree = session.tree
    known = "\n".join(each.text for each in said)
    found = []
    for row, outcome in _queued_messages(session):
        typed = [each for each in _prompt_at(session, row) if not _NOT_A_PROMPT.match(each.text)]
        sets_off_compaction = outcome == "dequeue" and any(row + step in session.index.compactions for step in (2, 3))
        if (outcome == "remove" or sets_off_compaction) and (near := linked_row_near(session, row)) != NONE:
            is_on_branch = any(at != NONE and tree.leads_to(at, tip) for at in (tree.opener[near], tree.spoken[near]))
            found += [each for each in typed if is_on_branch and each.text not in known]
        elif not outcome and tip == tree.tip and row > tree.opener[tip]:
            found += [each._replace(kind="queued") for each in typed]
    return found


def _queued_messages(session: Session) -> Iterator[tuple[int, str]]:
    """Yield the row of each queued message, with the next operation that took anything from the queue, or "".

    "remove" hands a message over during a turn, "dequeue" starts a turn with it, and "popAll" returns it to the user.
    The operations do not say which message they took, and the client does not record one for every message.
    """
    waiting: list[int] = []
    for row, kind in enumerate(session.index.kind):
        operation = session.content(row).queue_operation if kind == Kind.BOOKKEEPING else ""
        if operation == "enqueue":
            waiting.append(row)
        elif operation:
            yield from ((each, operation) for each in waiting)
            waiting.clear()
    yield from ((each, "") for each in waiting)


def typed_at(session: Session, row: int) -> str:
    """Return what the user typed in one entry: a prompt, a comment on a refused call, or answers. Otherwise ""."""
    index = session.index
    if session.is_subagent or index.flags[row] & Flag.SIDECHAIN:
        return ""
    if index.kind[row] == Kind.PROMPT or index.flags[row] & Flag.QUEUED_PROMPT:
        return next((words.text for words in _prompt_at(session, row)), "")
    calls = (call for call in index.calls if call.result == row) if index.kind[row] == Kind.RESULT else ()
    said = [words for call in calls for words in _reply_to(session, call)]
    return "\n".join(f"{words.about} {words.text}" if words.kind == "answer" else words.text for words in said)


def _prompt_at(session: Session, row: int) -> list[UserWords]:
    content = session.content(row)
    prompt = content.prompt
    if prompt.source != "person" or not prompt.text or content.is_client_output:
        return []
    if session.index.kind[row] == Kind.COMMAND:
        return [UserWords(row, "command", prompt.text)]
    return [UserWords(row, "plan" if session.index.flags[row] & Flag.FRESH else "prompt", prompt.text)]


def _reply_to(session: Session, call: Call) -> list[UserWords]:
    if call.outcome & Outcome.DENIED:
        use = session.tool_use(call)
        headings = tuple(re.findall(r"(?m)^#{2,3} +(.+)", use.plan))
        return [
            UserWords(call.result, "refusal", session.content(call.result).typed_on_refusing, use.summary, headings)
        ]
    if call.effect == Effect.ASK and call.succeeded:
        choices = session.tool_use(call).choices
        answers = session.content(call.result).answers
        return [
            UserWords(call.result, "answer", answer, question, choices.get(question, ()))
            for question, answer in answers
        ]
    if call.effect == Effect.OTHER and call.succeeded and (use := session.tool_use(call)).is_host_question:
        return [UserWords(call.result, "answer", session.content(call.result).output, " ".join(use.choices))]
    return []
