"""Checks the Claude Code client: its versions, what it writes that tipwatch does not know, and its cleanup."""

import re
from collections.abc import Collection

from .. import words
from ..check.cleanup import CleanupStatus, count_deleted, count_expiring, days_kept
from ..check.environment import Environment
from ..reader.checkpoint import FileStamp
from ..resume.clients import NEWEST_MEASURED, OLDEST_MEASURED, Client, client_for, parse_version
from .diagnosis import UPGRADE, Diagnosis
from .sample import SampledSession

_IDENTIFIER = re.compile(r"[a-z][A-Za-z0-9_-]{0,39}")
_MAX_NAMES = 12


def check_versions(environment: Environment, sessions: list[SampledSession]) -> Diagnosis:
    """Judge the newest version and the running ones. An older one that only wrote past sessions is just listed."""
    running = _clients([process.version for process in environment.processes])
    seen = sorted({*running, *_clients([each.label.version for each in sessions])})
    measured = f"tipwatch was measured on {Client(OLDEST_MEASURED).name} to {Client(NEWEST_MEASURED).name}"
    if not seen:
        return Diagnosis("client-versions", "ok", f"No session records a client version yet; {measured}.")
    message = f"Your latest sessions use Claude Code {', '.join(client.name for client in seen)}; {measured}."
    unmeasured = [client for client in sorted({*running, seen[-1]}) if not client.measured]
    if not unmeasured:
        return Diagnosis("client-versions", "ok", message)
    fix = "If that is the release that you run now, upgrade Claude Code."
    if unmeasured[-1].version > NEWEST_MEASURED:
        fix = "Upgrade tipwatch. Until a release has measured this client, `tipwatch check` after each resume."
    names = ", ".join(client.name for client in unmeasured)
    return Diagnosis("client-versions", "warning", f"{message} Resume predictions for {names} are unverified.", fix)


def _clients(versions: list[str]) -> list[Client]:
    return [client_for(version) for version in versions if parse_version(version)]


def check_record_types(sessions: list[SampledSession]) -> Diagnosis:
    where = f"your latest {words.count(len(sessions), 'session')}"
    if unknown := {name for each in sessions for name in each.unknown_types}:
        return Diagnosis("record-types", "warning", f"Unknown record types in {where}: {_listed(unknown)}.", UPGRADE)
    message = f"Every record type in {where} is known." if sessions else "There is no session to read yet."
    return Diagnosis("record-types", "ok", message)


def check_process_fields(environment: Environment) -> Diagnosis:
    if unknown := environment.process_list.unknown_fields():
        message = f"Unknown fields in Claude Code's list of processes: {_listed(unknown)}."
        return Diagnosis("process-fields", "warning", message, UPGRADE)
    is_open = f"{words.count(len(environment.processes), 'session is', 'sessions are')} open"
    return Diagnosis("process-fields", "ok", f"{is_open}, and Claude Code's list of processes has no unknown field.")


def _listed(names: Collection[str]) -> str:
    """List the names that look like identifiers, and only count the others: they could be private text."""
    listed = sorted(filter(_IDENTIFIER.fullmatch, names))[:_MAX_NAMES]
    hidden = len(names) - len(listed)
    return ", ".join([*listed, *([f"{hidden} not shown"] if hidden else [])])


def check_cleanup(environment: Environment, files: dict[str, FileStamp]) -> Diagnosis:
    period = f"Claude Code deletes a session {words.count(days_kept(environment), 'day')} after its last use."
    expiring = count_expiring(environment, ((path, stamp.modified, None) for path, stamp in files.items()))
    status = CleanupStatus(expiring, count_deleted(environment, files))
    message = f"{period} {status.counts}." if status.counts else period
    if not expiring:
        return Diagnosis("cleanup", "ok", message)
    return Diagnosis("cleanup", "warning", message, "To keep them, raise cleanupPeriodDays in Claude Code's settings.")
