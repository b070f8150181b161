"""Recovers a branch of a session, either by copying it to a new session or by healing the transcript in place."""

import re
import uuid
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .. import words
from ..analysis.repair_plan import RepairPlan
from ..check.acknowledgements import acknowledge
from ..check.checked_session import CheckedSession
from ..check.checker import check_session
from ..check.environment import Environment
from ..check.health import Health
from ..check.pins import rows_of
from ..client import folders
from ..errors import TipwatchError
from ..model.branches import Branch, linked_row_near, other_branches
from ..model.session import Session
from ..reader.columns import NONE
from ..redact.vocabulary import UUID
from ..store.journal import Copied, HealedWhileOpen, Pinned, Repaired
from . import healing
from .copying import SessionCopy
from .note import DEFAULT_NOTE, note_for
from .restore import restored_names
from .resuming import long_context_model, notes_for_editor, notes_on_folder, resume_command, switch_command

_REPAIRED = re.compile(r" \(repaired(?: [0-9a-f]{8})?\)$")
_VERBS = {
    "broken link": "Fixed",
    "stranded reply": "Restored",
    "parallel result": "Restored",
    "replayed history": "Joined",
    "invalid name or id": "Replaced",
    "run of NUL characters": "Replaced",
    "large result": "Stubbed",
}
_PLURALS = {
    "stranded reply": "stranded replies",
    "error reply": "error replies",
    "replayed history": "replayed histories",
    "invalid name or id": "invalid names or ids",
    "run of NUL characters": "runs of NUL characters",
}


class Repair(NamedTuple):
    path: Path
    session_id: str
    title: str
    tip: int  # An index row of the original session.
    changes: list[str]
    other_branches: list[Branch]
    prompts_left_behind: list[int]
    command: str
    notes: list[str]
    cured: bool = True
    in_place: bool = False
    is_earlier_copy: bool = False
    original_id: str = ""
    switch: str = ""  # What to type in a terminal client that has the original open, if that is enough.
    model: str = ""  # The model to select, if the context does not fit in the standard window.


def needs_repair(checked: CheckedSession) -> bool:
    """Return whether a session needs repair. An acknowledged risk still counts, since the user asked for a repair."""
    loses_turns = not checked.analysis.next_resume.prediction.loads_every_turn
    return bool(checked.health.repairable_findings or checked.health.repaired_as) or loses_turns


def original_if_copy(checked: CheckedSession, environment: Environment) -> CheckedSession:
    """Return the original session if this one is its healthy repaired copy, or else this session.

    The copy is the newest session in its project, but only the original records what went wrong.
    """
    copied = next((event for event in checked.analysis.inputs.events if isinstance(event, Copied)), None)
    if copied and not needs_repair(checked) and Path(copied.original).is_file():
        original = check_session(Path(copied.original), environment, settled=True)
        if original.health.repaired_as == checked.health.session_id:
            return original
    return checked


def repair(
    checked: CheckedSession,
    environment: Environment,
    tip: int = NONE,
    out: Path | None = None,
    *,
    keep_turns: int = 0,
    dry_run: bool = False,
) -> Repair:
    """Write a repaired copy of a branch as a new session. Repairing the same branch again returns the first copy."""
    session = checked.session
    tip = _tip_for(checked.health, session, tip)
    plan = RepairPlan(session, checked.analysis.moves, tip, keep_turns)
    if not plan.rows:
        raise TipwatchError(f"{session.path}: that branch has no messages to resume")
    restored = restored_names(session, environment)
    earlier = None if out or keep_turns else _earlier_copy(checked, tip, restored)
    if earlier:
        session_id = earlier.session_id
    else:
        session_id = out.stem if out and UUID.fullmatch(out.stem) and out.stem != session.id else str(uuid.uuid4())
    path = out or folders.sibling_transcript(session.path, session_id, earlier.project if earlier else "")
    title = _title_of_copy(checked, session_id)
    note = note_for(checked.analysis, tip, plan.contains, restored_files=restored)
    copy = SessionCopy(session, plan, session_id, rows_of(checked.pins))
    lines = copy.lines(note.text, title)
    notes = []
    if dry_run or earlier:
        for _ in lines:  # Generating the lines counts the changes for the report.
            pass
    else:
        copy.write(path, lines)
        try:
            _record_copy(checked, environment, plan, session_id, path, restored)
        except TipwatchError as error:
            notes.append(f"The copy is complete, but it has no pins, and the original will keep its alarm: {error}")
    notes += _notes_for_copy(checked, tip, path, session_id, title, edited=copy.rewriter.has_changed)
    return Repair(
        path,
        session_id,
        title,
        tip,
        changes=[
            _describe_contents(session, plan),
            *_describe_fixes(plan.fixes + copy.rewriter.removed),
            *_describe_note(note.text),
        ],
        other_branches=[branch for branch in other_branches(session, tip) if not plan.contains(branch.tip)],
        prompts_left_behind=note.left_behind,
        command=resume_command(session, tip, path, session_id),
        notes=notes,
        original_id=session.id,
        model=long_context_model(session, tip),
        switch=switch_command(session, session_id) if _is_resumable(path, session_id) else "",
        cured=plan.request_fix.works,
        is_earlier_copy=earlier is not None,
    )


def heal(checked: CheckedSession, environment: Environment, tip: int = NONE, *, dry_run: bool = False) -> Repair:
    """Append to a transcript so that the next resume loads a branch. Raise CannotHeal if appending is not enough."""
    session = checked.session
    tip = _tip_for(checked.health, session, tip)
    plan = checked.analysis.repair_plan(tip)
    note = note_for(checked.analysis, tip, plan.contains, restored_files=restored_names(session, environment))
    lines = healing.build_healing_lines(checked.analysis, tip, note.text or DEFAULT_NOTE)
    if not dry_run:
        healing.append(session, lines, then=lambda: _record_healing(checked, environment))
    notes = notes_on_folder(session) + notes_for_editor(session, tip, checked.health.label.title)
    switch = f"/resume {session.id}" if checked.health.processes else ""
    command = resume_command(session, tip, session.path, session.id)
    if switch:
        command = switch
        notes.append(
            "Type this into the Claude Code that has the session open. "
            "Sending a prompt or exiting first undoes the healing."
        )
    if tip != checked.analysis.tree.tip:
        previous_line = session.index.line[checked.analysis.tree.tip]
        notes.append(f"To undo it: `tipwatch repair {checked.health.target} --in-place --tip {previous_line}`")
    changes = [
        _describe_contents(session, plan),
        "Two lines are appended, and nothing else changes.",
        *_describe_note(note.text),
    ]
    others = other_branches(session, tip)
    title = checked.health.label.title
    return Repair(
        session.path,
        session.id,
        title,
        tip,
        changes,
        others,
        note.left_behind,
        command,
        notes,
        in_place=True,
        original_id=session.id,
        switch=switch,
    )


def _record_healing(checked: CheckedSession, environment: Environment) -> None:
    """Record the processes that have yet to load the healing, so that tipwatch warns until they have."""
    session = checked.session
    for process in checked.analysis.inputs.processes:
        environment.journal(session.id).add(HealedWhileOpen(session.index.end, process.pid))


def _earlier_copy(checked: CheckedSession, tip: int, restored: tuple[str, ...]) -> Repaired | None:
    """Return the existing copy of a branch, unless it is unused and its note is out of date about the files."""
    session = checked.session
    earlier = checked.analysis.repaired
    if not earlier or earlier.tip != session.index.uuid(tip):
        return None
    if earlier.restored_files == restored:
        return earlier
    with suppress(OSError):
        if folders.sibling_transcript(session.path, earlier.session_id, earlier.project).stat().st_size == earlier.size:
            return None
    return earlier


def _title_of_copy(checked: CheckedSession, session_id: str) -> str:
    """Return a copy's title. A second copy, or a copy of a copy, also gets the start of its id."""
    title, is_copy = _REPAIRED.subn("", checked.health.label.title)
    events = checked.analysis.inputs.events
    copies = [event.session_id for event in events if isinstance(event, Repaired)]
    is_first = not is_copy and copies[:1] in ([], [session_id])
    return f"{title} (repaired)" if is_first else f"{title} (repaired {session_id[:8]})"


def _tip_for(health: Health, session: Session, row: int) -> int:
    if session.is_subagent:
        raise TipwatchError(f"{session.path}: this is a subagent's transcript; repair the session that it belongs to")
    row = health.best_tip if row == NONE else row
    while row != NONE:
        row = linked_row_near(session, row)
        if row == NONE:
            break
        if session.tree.spoken[row] != NONE:
            return session.tree.spoken[row]
        row -= 1  # Skip a command that has no message among its ancestors.
    raise TipwatchError(f"{session.path}: there is no conversation up to that point")


def _record_copy(
    checked: CheckedSession,
    environment: Environment,
    plan: RepairPlan,
    copy_id: str,
    path: Path,
    restored: tuple[str, ...],
) -> None:
    """Record a repair in the journals of both sessions.

    The copy inherits the pins, and its findings are acknowledged so that it does not repeat the original's warnings.
    The original's journal gets the id of the copy.
    """
    analysis = checked.analysis
    uuid_of = analysis.index.uuid
    journal = environment.journal(copy_id)
    journal.add(Copied(str(analysis.session.path.absolute())))
    past = [finding for finding in check_session(path, environment).health.findings if finding.needs_attention]
    if pins := checked.pins:
        journal.add(*(Pinned(pin.entry) for pin in pins))
    if past:
        acknowledge(journal, past)
    if plan.request_fix.works:
        project, own = path.absolute().parent, analysis.session.path.absolute().parent
        is_in_another = _is_resumable(path, copy_id) and project != own and project.parent == own.parent
        tips = uuid_of(plan.tip), uuid_of(analysis.tree.tip)
        done = Repaired(copy_id, *tips, restored, path.stat().st_size, project.name if is_in_another else "")
        environment.journal(analysis.session.id).add(done)


def _describe_contents(session: Session, plan: RepairPlan) -> str:
    text = f"It contains the branch that ends on line {session.index.line[plan.tip]:,}"
    if plan.is_cut:
        return f"{text}, from line {session.index.line[plan.rows[0]]:,} on."
    if plan.fixes["replayed history"]:
        return f"{text}."
    text += f": {words.count(session.tree.turns[plan.tip], 'turn')}"
    if plan.rows[0] in session.index.compactions:
        return f"{text}, the earlier ones as a compaction summary."
    return f"{text}."


def _describe_note(note: str) -> list[str]:
    return ["A note tells the model what was asked and done on the other branch."] if note else []


def _describe_fixes(counts: Counter[str]) -> list[str]:
    return [
        f"{_VERBS.get(what, 'Removed')} {words.count(number, what, _PLURALS.get(what, ''))}."
        for what, number in counts.items()
    ]


def _is_resumable(path: Path, session_id: str) -> bool:
    return path.stem == session_id and path.absolute().parent.parent.name == "projects"


def _notes_for_copy(
    checked: CheckedSession, tip: int, path: Path, session_id: str, title: str, *, edited: bool
) -> list[str]:
    session = checked.session
    notes = notes_on_folder(session) + notes_for_editor(session, tip, title)
    if not _is_resumable(path, session_id):
        notes.append(
            f"To resume it, put it in the project's folder under {folders.projects_in(folders.config_root())} "
            f"as {session_id}{folders.SUFFIX}."
        )
    if checked.health.processes:
        switch = switch_command(session, session_id) if _is_resumable(path, session_id) else ""
        advice = (
            f"Type `{switch}` there, or close it." if switch and not long_context_model(session, tip) else "Close it."
        )
        notes.append(f"The old session is still open in Claude Code. {advice}")
    if edited:
        notes.append("Earlier content changed, so the first request rebuilds the prompt cache.")
    return notes
