"""Collects the usage of many sessions with their subagents, counting each request once."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..analysis.loops import multiplying
from ..client import folders
from ..client.subagent_metadata import read_metadata
from ..model.label import SessionLabel, read_label
from ..reader.checkpoint import FileStamp
from ..reader.pool import OnProgress, ignore_progress
from .account import Account, summed
from .account_cache import read_accounts
from .charge import Charge

if TYPE_CHECKING:  # The analysis is slow to import, and a report from the cache does not need it.
    from ..analysis.analysis import Analysis


class Spending(NamedTuple):
    """What one transcript spent in a period."""

    path: Path
    session: Path  # The transcript itself or, for a subagent, that of its session.
    label: SessionLabel  # The session's.
    charges: list[Charge]


def collect_spending(
    sessions: list[Path],
    since: float,
    on_error: folders.OnError,
    on_progress: OnProgress = ignore_progress,
    *,
    saving: bool = True,
    parallel: bool = True,
) -> list[Spending]:
    """Return what the sessions have spent since a time. A transcript that cannot be read is passed to `on_error`."""
    owners, stamps = _files_written_since(sessions, since, on_error)
    accounts, errors = read_accounts(stamps, on_progress, saving=saving, parallel=parallel)
    for error in errors:
        on_error(error)
    return _spending(accounts, owners, since)


def spending_of(analysis: "Analysis") -> list[Spending]:
    """Return all that one session has spent, from what is already in memory."""
    from .accounting import account_of

    sessions = (analysis.session, *(subagent.session for subagent in analysis.family.subagents))
    accounts = {session.path: account_of(session, FileStamp()) for session in sessions}
    return _spending(accounts, dict.fromkeys(accounts, analysis.session.path), 0.0)


def _spending(accounts: dict[Path, Account], owners: dict[Path, Path], since: float) -> list[Spending]:
    runaways = _runaway_subagents(accounts, owners)
    labels = {path: account.label for path, account in accounts.items()}
    spending = []
    for path, charges in _counted_once(accounts, since):
        if charges:
            owner = owners[path]
            if owner not in labels:
                labels[owner] = read_label(owner)
            if path in runaways:
                for charge in charges:
                    charge.cause = "runaway"
            spending.append(Spending(path, owner, labels[owner], charges))
    return spending


def _files_written_since(
    sessions: list[Path], since: float, on_error: folders.OnError
) -> tuple[dict[Path, Path], dict[Path, FileStamp]]:
    """Return the session that each transcript belongs to, and its stamp."""
    owners: dict[Path, Path] = {}
    stamps: dict[Path, FileStamp] = {}
    for session in sessions:
        try:
            files = {session: FileStamp.of(session.stat())}
        except OSError:
            files = {session: FileStamp()}  # Reading it reports the error.
        if os.path.isdir(os.path.splitext(session)[0]):  # noqa: PTH112, PTH122 (faster, for thousands of sessions)
            files |= {Path(name): stamp for name, stamp in folders.subagents_of(session, on_error).items()}
        owner = folders.session_of(session) if folders.is_subagent(session) else session
        # A session's older subagents are needed too, because they may have begun a runaway burst.
        if any(stamp.modified >= since or not stamp.modified for stamp in files.values()):
            owners |= dict.fromkeys(files, owner)
            stamps |= files
    return owners, stamps


def _counted_once(accounts: dict[Path, Account], since: float) -> Iterator[tuple[Path, list[Charge]]]:
    """Yield each transcript's charges since a time, without the requests that belong to another transcript."""
    seen: set[int] = set()
    repeated: set[int] = set()
    for account in accounts.values():
        keys = set(account.request_keys)
        repeated |= keys & seen
        seen |= keys
    # A repeated request goes to the transcript that has most of it, since a copy may lack the final output count. In a
    # tie, the first in this order keeps it: a subagent's own file, then an original, then the one written first.
    order = sorted(
        accounts,
        key=lambda path: (not folders.is_subagent(path), accounts[path].is_copy, accounts[path].stamp.modified),
    )
    details: dict[Path, dict[int, list[Charge]]] = {}
    holders: dict[int, tuple[int, Path]] = {}
    for path in order:
        account = accounts[path]
        if shared := repeated.intersection(account.request_keys) if repeated else ():
            details[path] = account.charges()
            for key in shared:
                tokens = sum(charge.tokens for charge in details[path][key])
                if key not in holders or tokens > holders[key][0]:
                    holders[key] = tokens, path
        elif not since or all(charge.time >= since for charge in account.totals):
            yield path, account.totals
        else:
            details[path] = account.charges()
    for path, by_key in details.items():
        own = (parts for key, parts in by_key.items() if key not in holders or holders[key][1] is path)
        yield path, summed([charge for parts in own for charge in parts if charge.time >= since])


def _runaway_subagents(accounts: dict[Path, Account], owners: dict[Path, Path]) -> set[Path]:
    families: dict[Path, dict[Path, tuple[float, float]]] = defaultdict(dict)
    for path, account in accounts.items():
        if owners[path] is not path:
            families[owners[path]][path] = account.span
    bursts = (multiplying(spans, lambda path: read_metadata(path).is_nested) for spans in families.values())
    return {path for found in bursts for burst in found for path in burst}
