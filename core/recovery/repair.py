"""Writes a new session that every client loads in full. The original is only read."""

import shlex
import shutil
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.pins import pinned_rows
from ..analysis.repair_plan import RepairPlan
from ..check.environment import Environment
from ..check.follower import read_whole
from ..check.health import Health
from ..client import folders
from ..errors import TipwatchError, cause_of
from ..model.branches import Branch, linked_row_near, other_branches
from ..model.session import Session
from ..model.window import STANDARD, is_long_by_default
from ..reader.columns import NONE
from ..redact.vocabulary import UUID, is_public
from ..resume.clients import CHANGES, client_for
from ..resume.predict import predict
from ..store.journal import Pinned
from ..store.writing import DRAFT_SUFFIX, drafting
from ..transcript.entry import Kind
from ..transcript.rewrite import Rewriter, backup_owner

_VERBS = {"broken link": "Mended", "stranded reply": "Put back", "parallel result": "Put back"}
_PLURALS = {"stranded reply": "stranded replies", "error reply": "error replies"}
_BACKUP_LEAD = 20  # rows by which a record of file backups may come before its prompt
_DRAFT_LIFETIME = 3600  # seconds, after which a draft cannot be of a repair in progress


class Repair(NamedTuple):
    path: Path
    session_id: str
    title: str
    tip: int  # a row of the original
    changes: list[str]
    left_behind: list[Branch]
    command: str
    notes: list[str]


def needs_repair(health: Health, analysis: Analysis) -> bool:
    """A risk counts even if its warning was acknowledged: the user is asking."""
    return bool(health.repairable_faults) or not analysis.next_resume.prediction.loads_every_turn


def repair(
    health: Health,
    analysis: Analysis,
    environment: Environment,
    tip: int = NONE,
    out: Path | None = None,
    *,
    dry_run: bool = False,
) -> Repair:
    session = analysis.session
    if session.is_subagent:
        raise TipwatchError(f"{session.path}: this is a subagent's transcript; repair the session that it belongs to")
    tip = _spoken_row_near(session, health.best_tip if tip == NONE else tip)
    session_id = out.stem if out and UUID.fullmatch(out.stem) and out.stem != session.id else str(uuid.uuid4())
    path = out or session.path.with_name(session_id + folders.SUFFIX)
    title = f"{health.label.title.removesuffix(' (repaired)')} (repaired)"
    plan = analysis.repair_plan(tip)
    rewriter = Rewriter(session_id)
    if not plan.rows:
        raise TipwatchError(f"{session.path}: that branch holds nothing that could be resumed")
    pins = pinned_rows(session, analysis.inputs.events)
    pins_apart = [rewriter.set_apart(session.raw(row)) for row in pins if row not in plan.rows]
    lines = chain(pins_apart, _lines(session, plan, rewriter), [rewriter.title(title)])
    if dry_run:
        for _ in lines:
            pass
    else:
        _write(session, path, session_id, lines, first_row=len(pins_apart))
        if pins:
            environment.journal(session_id).add(*(Pinned(session.index.uuid(row)) for row in pins))
    return Repair(
        path,
        session_id,
        title,
        tip,
        changes=[_what_it_holds(session, plan), *_describe(plan.mended + rewriter.removed)],
        left_behind=other_branches(session, tip),
        command=_resume_command(session, tip, session_id),
        notes=_notes(health, session, path, session_id, title, edited=bool(rewriter.removed)),
    )


def _spoken_row_near(session: Session, row: int) -> int:
    while row != NONE:
        row = linked_row_near(session, row)
        if row == NONE:
            break
        if session.tree.spoken[row] != NONE:
            return session.tree.spoken[row]
        row -= 1  # a command that hangs from no conversation
    raise TipwatchError(f"{session.path}: there is no conversation up to that point")


def _lines(session: Session, plan: RepairPlan, rewriter: Rewriter) -> Iterator[bytes]:
    index = session.index
    backups = defaultdict(list)  # by the uuid of their prompt
    nearby = range(max(min(plan.rows) - _BACKUP_LEAD, 0), len(index))
    for row, data in session.read(row for row in nearby if index.kind[row] in (Kind.SNAPSHOT, Kind.BOOKKEEPING)):
        backups[backup_owner(data)].append(row)
    for (row, data), when in zip(session.read(plan.rows), _rising_times(session, plan.rows), strict=True):
        keep_images = row not in plan.rejected_images
        keep_usage = row not in plan.before_summary
        yield rewriter.link(data, when, plan.paired.get(row, ()), images=keep_images, usage=keep_usage)
        yield from (rewriter.adopt(session.raw(backup)) for backup in backups.get(index.uuid(row), ()))


def _rising_times(session: Session, rows: list[int]) -> Iterator[int]:
    """In milliseconds. They must rise, and stay in the past: some clients resume from the newest."""
    now = round(time.time() * 1000)
    last = 0
    for row in rows:
        own = round(session.time_near(row) * 1000)
        if own > now:
            own = last or now - len(rows)
        last = max(last + 1, own)
        yield last


def _write(session: Session, path: Path, session_id: str, lines: Iterator[bytes], first_row: int) -> None:
    _sweep_drafts(path.parent)
    with ExitStack() as undo:
        with drafting(path) as draft:
            draft.writelines(lines)
            draft.flush()
            _verify(read_whole(Path(draft.name), saving=False), first_row, session.path)
            companions = folders.companions_of(session.path, session.id), folders.companions_of(path, session_id)
            for old, new in zip(*companions, strict=False):
                if old.is_dir() and not new.exists():
                    undo.callback(shutil.rmtree, new, ignore_errors=True)
                    _copy_folder(old, new)
        undo.pop_all()


def _copy_folder(old: Path, new: Path) -> None:
    try:
        shutil.copytree(old, new, symlinks=True)
    except OSError as error:
        raise TipwatchError(f"{new}: could not be copied: {cause_of(error)}") from None


def _verify(copy: Session, first_row: int, original: Path) -> None:
    messages = {row for row, kind in enumerate(copy.index.kind) if kind <= Kind.LAST_MESSAGE and row >= first_row}
    if not messages:
        raise TipwatchError(f"{original}: that branch holds nothing that could be resumed; nothing was written")
    for version in CHANGES:
        client = client_for(".".join(map(str, version)))
        if set(predict(copy, client).sent) != messages:
            raise TipwatchError(f"{original}: the copy would not load in full on {client.name}; nothing was written")


def _sweep_drafts(folder: Path) -> None:
    """Remove what a killed repair left, once it is too old to be one in progress."""
    for draft in folder.glob(f".*{DRAFT_SUFFIX}"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _DRAFT_LIFETIME:
                draft.unlink()


def _resume_command(session: Session, tip: int, session_id: str) -> str:
    command = ["claude", "--resume", session_id]
    last = session.request_at(tip)
    # With the standard window, the client would refuse so large a context before it sent anything.
    if last and last.tokens > STANDARD and not is_long_by_default(last.model) and is_public(last.model):
        command += ["--model", f"{last.model}[1m]"]
    folder = words.safe(session.folder).replace("\n", "\ufffd")
    return f"cd {shlex.quote(folder)} && {shlex.join(command)}" if folder else shlex.join(command)


def _what_it_holds(session: Session, plan: RepairPlan) -> str:
    turns = words.count(session.tree.turns[plan.tip], "turn")
    holds = f"It holds the branch that ends on line {session.index.line[plan.tip]:,}: {turns}"
    return f"{holds}, the earlier ones as their summary." if plan.rows[0] in session.index.compactions else f"{holds}."


def _describe(counts: Counter[str]) -> list[str]:
    return [
        f"{_VERBS.get(what, 'Removed')} {words.count(number, what, _PLURALS.get(what, ''))}."
        for what, number in counts.items()
    ]


def _notes(health: Health, session: Session, path: Path, session_id: str, title: str, *, edited: bool) -> list[str]:
    notes = []
    if session.content(session.tree.tip).from_editor:
        notes.append(f'In VS Code, pick "{title}" from the past conversations.')
    if path.stem != session_id or path.absolute().parent.parent.name != "projects":
        notes.append(
            f"To resume it, put it in the project's folder under {folders.projects_in(folders.config_root())} "
            f"as {session_id}{folders.SUFFIX}."
        )
    open_now = (
        f"{words.count(health.processes, 'process has', 'processes have')} it open now. " if health.processes else ""
    )
    notes.append(f"Close any Claude Code that still has the old session. {open_now}".strip())
    notes.append("Files on disk are as the last branch left them: `tipwatch files` shows what each changed.")
    if edited:
        notes.append(
            "Earlier content changed, so the first request fills the cache anew and may drop earlier thinking."
        )
    return notes
