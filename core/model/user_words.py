"""Reads everything that the user said on a branch. The handoff, the compaction audit and pins all read it here."""

import re
from typing import Literal, NamedTuple

from ..reader.columns import NONE
from ..transcript.effect import Effect
from ..transcript.entry import Call, Flag, Kind, Outcome
from .branches import linked_row_near
from .session import Session
from .turns import calls_on, user_prompts_on

WordsKind = Literal["prompt", "command", "plan", "refusal", "answer", "interruption", "queued"]

_BARE_COMMAND = re.compile(r"/[\w:-]+")  # In the queue, this is most likely for the client, as /clear is.


class UserWords(NamedTuple):
    row: int
    kind: WordsKind  # A "plan" was passed to a fresh context as a prompt. A "queued" prompt never reached the model.
    text: str  # Empty for an interruption, and for a refusal without a comment.
    about: str = ""  # The call that was refused, or the question that was answered.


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
    Prompts that are still in the queue when the file ends are included too.
    """
    tree = session.tree
    removed, waiting = _replay_queue(session)
    known = "\n".join(each.text for each in said)
    found = []
    for row in removed:
        near = linked_row_near(session, row)
        if near != NONE and tree.spoken[near] != NONE and tree.leads_to(tree.opener[near], tip):
            found += [words for words in _prompt_at(session, row) if words.text not in known]
    if tip == tree.tip:
        recent = (row for row in waiting if row > tree.opener[tip])
        found += [words._replace(kind="queued") for row in recent for words in _prompt_at(session, row)]
    return [words for words in found if not _BARE_COMMAND.fullmatch(words.text)]


def _replay_queue(session: Session) -> tuple[list[int], list[int]]:
    """Return the rows of the queued messages that were handed over during a turn, and of those still waiting."""
    removed: list[int] = []
    waiting: list[int] = []
    for row, kind in enumerate(session.index.kind):
        if kind == Kind.PROMPT:
            waiting.clear()  # The queue is empty when a turn is typed, also if a restart lost it without a record.
        match session.content(row).queue_operation if kind == Kind.BOOKKEEPING else "":
            case "enqueue":
                waiting.append(row)
            case "remove":
                removed += waiting[:1]
                del waiting[:1]
            case "dequeue":
                del waiting[:1]
            case "popAll":  # The user took them back for editing.
                waiting.clear()
    return removed, waiting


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
        return [
            UserWords(
                call.result, "refusal", session.content(call.result).typed_on_refusing, session.tool_use(call).summary
            )
        ]
    if call.effect == Effect.ASK and call.succeeded:
        answers = session.content(call.result).answers
        return [UserWords(call.result, "answer", answer, question) for question, answer in answers]
    return []
