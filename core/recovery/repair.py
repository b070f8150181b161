"""Writes a new session that resumes whole. The original is only read."""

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
from ..analysis.repair_plan import Plan, good_tip, plan_copy
from ..check.follower import read_whole
from ..check.health import Health
from ..client import folders
from ..errors import TipwatchError, cause_of
from ..model.branches import Branch, linked_row_near, other_branches
from ..model.session import Session
from ..model.window import STANDARD, is_long_by_default
from ..reader.columns import NONE
from ..redact.vocabulary import UUID, is_public
from ..resume.clients import CHANGES, Client, client_for
from ..resume.predict import predict
from ..store.writing import DRAFT_SUFFIX, drafting
from ..transcript.entry import Kind
from ..transcript.rewrite import Rewriter, checkpoint_owner

_MENDED = ("tip-jump", "resume-risk", "stuck", "broken-chain", "stranded-reply")
_VERBS = {"broken link": "Mended", "stranded reply": "Put back", "parallel result": "Put back"}


class Repair(NamedTuple):
    path: Path
    session_id: str
    title: str
    tip: int  # a row of the original
    changes: list[str]
    left_behind: list[Branch]
    command: str
    notes: list[str]


def needs_repair(health: Health, analysis: Analysis, clients: list[Client]) -> bool:
    faults = (found for found in health.findings if found.needs_attention and not found.subagent)
    return any(fault.rule in _MENDED for fault in faults) or not all(
        predict(analysis.session, c).whole for c in clients
    )


def repair(
    health: Health, analysis: Analysis, tip: int = NONE, out: Path | None = None, *, dry_run: bool = False
) -> Repair:
    session = analysis.session
    if session.is_subagent:
        raise TipwatchError(f"{session.path}: this is a subagent's transcript; repair the session that it belongs to")
    tip = good_tip(analysis, health.findings) if tip == NONE else linked_row_near(session, tip)
    while tip != NONE and analysis.tree.spoken[tip] == NONE:  # a command that hangs from no conversation
        tip = linked_row_near(session, tip - 1)
    if tip == NONE or (tip := analysis.tree.spoken[tip]) == NONE:
        raise TipwatchError(f"{session.path}: there is no conversation up to that point")
    session_id = out.stem if out and UUID.fullmatch(out.stem) and out.stem != session.id else str(uuid.uuid4())
    path = out or session.path.with_name(session_id + folders.SUFFIX)
    title = f"{health.label.title.removesuffix(' (repaired)')} (repaired)"
    plan, rewriter = plan_copy(analysis, tip), Rewriter(session_id)
    if not plan.rows:
        raise TipwatchError(f"{session.path}: that branch holds nothing that could be resumed")
    lines = chain(_lines(session, plan, rewriter), [rewriter.title(title)])
    if dry_run:
        for _ in lines:
            pass
    else:
        _write(session, path, session_id, lines)
    command = _resume_command(session, tip, session_id)
    holds = f"It holds the branch that ends on line {analysis.index.line[tip]:,}: {words.count(analysis.tree.turns[tip], 'turn')}"
    changes = [
        holds + (", the earlier ones as their summary." if plan.rows[0] in analysis.index.compactions else "."),
        *_describe(plan.mended + rewriter.removed),
    ]
    notes = _notes(analysis, path, session_id, title, bool(rewriter.removed))
    return Repair(path, session_id, title, tip, changes, other_branches(session, tip), command, notes)


def _lines(session: Session, plan: Plan, rewriter: Rewriter) -> Iterator[bytes]:
    index = session.index
    checkpoints = defaultdict(list)
    nearby = range(max(min(plan.rows) - 20, 0), len(index))  # one may come a little before its prompt
    for row, data in session.read(row for row in nearby if index.kind[row] in (Kind.SNAPSHOT, Kind.BOOKKEEPING)):
        checkpoints[checkpoint_owner(data)].append(row)
    now, clock = round(time.time() * 1000), 0
    for row, data in session.read(plan.rows):
        # Times must rise, and stay in the past: some clients resume from the newest.
        stamp = round(session.time_near(row) * 1000)
        clock = max(clock + 1, stamp if stamp <= now else 0 if clock else now - len(plan.rows))
        images, usage = row not in plan.rejected_images, row not in plan.before_summary
        yield rewriter.link(data, clock, plan.paired.get(row, ()), images=images, usage=usage)
        yield from (rewriter.adopt(session.span(at).read()) for at in checkpoints.get(index.uuid(row), ()))


def _write(session: Session, path: Path, session_id: str, lines: Iterator[bytes]) -> None:
    _sweep_drafts(path.parent)
    with ExitStack() as undo:
        with drafting(path) as draft:
            draft.writelines(lines)
            draft.flush()
            _verify(read_whole(Path(draft.name), saving=False), session.path)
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


def _verify(copy: Session, original: Path) -> None:
    messages = {row for row, kind in enumerate(copy.index.kind) if kind <= Kind.LAST_MESSAGE}
    if not messages:
        raise TipwatchError(f"{original}: that branch holds nothing that could be resumed; nothing was written")
    for version in CHANGES:
        client = client_for(".".join(map(str, version)))
        if set(predict(copy, client).sent) != messages:
            raise TipwatchError(f"{original}: the copy would not resume whole on {client.name}; nothing was written")


def _sweep_drafts(folder: Path) -> None:
    """Remove what a killed repair left, once it is too old to be one in progress."""
    for draft in folder.glob(f".*{DRAFT_SUFFIX}"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > 3600:
                draft.unlink()


def _resume_command(session: Session, tip: int, session_id: str) -> str:
    command = ["claude", "--resume", session_id]
    last = session.request_at(tip)
    # With the standard window, the client would refuse so large a context before it sent anything.
    if last and last.tokens > STANDARD and not is_long_by_default(last.model) and is_public(last.model):
        command += ["--model", f"{last.model}[1m]"]
    folder = words.safe(session.folder).replace("\n", "\ufffd")
    return f"cd {shlex.quote(folder)} && " * bool(folder) + shlex.join(command)


def _describe(counts: Counter[str]) -> list[str]:
    plurals = {what: what.replace("reply", "replie") + "s" for what in counts}
    return [f"{_VERBS.get(what, 'Removed')} {words.count(n, what, plurals[what])}." for what, n in counts.items()]


def _notes(analysis: Analysis, path: Path, session_id: str, title: str, edited: bool) -> list[str]:
    notes = []
    if analysis.session.content(analysis.tree.tip).from_editor:
        notes.append(f'In VS Code, pick "{title}" from the past conversations.')
    if path.stem != session_id or path.absolute().parent.parent.name != "projects":
        notes.append(
            f"To resume it, put it in the project's folder under {folders.projects_in(folders.config_root())} "
            f"as {session_id}{folders.SUFFIX}."
        )
    open_now = (
        f"{words.count(analysis.processes, 'process has', 'processes have')} it open now. "
        if analysis.processes
        else ""
    )
    notes.append(f"Close any Claude Code that still has the old session. {open_now}".strip())
    notes.append("Files on disk are as the last branch left them: `tipwatch files` shows what each changed.")
    if edited:
        notes.append(
            "Earlier content changed, so the first request fills the cache anew and may drop earlier thinking."
        )
    return notes
