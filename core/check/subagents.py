"""Checks all the subagents of one session. A finished subagent is checked once, and its result is cached."""

import time
from collections import defaultdict
from collections.abc import Generator
from math import inf
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from .. import words
from ..analysis.inputs import Clock, Inputs
from ..client import folders
from ..client.subagent_metadata import is_internal_agent
from ..model.subagent import Subagent
from ..reader.checkpoint import FileStamp
from ..reader.source import UnreadableError
from ..resume.clients import Client, client_for
from ..rules.registry import RULES
from ..rules.rule import Finding
from ..store.cache import Cache
from ..store.debug_log import log_failure
from .cache_key import digest_of
from .environment import Environment
from .subagent_file import SubagentFile, SubagentResult


class _SavedSubagents(Struct):
    digest: int  # A hash of the inputs.
    by_path: dict[str, SubagentResult]


_SAVED = Cache("subagents", _SavedSubagents)


class SubagentChecker:
    def __init__(self, session: Path, environment: Environment) -> None:
        self._session = session
        self._saving = environment.saving
        # These are the only inputs of a session that affect its subagents.
        self._inputs = Inputs(environment.settings, client_for(""), Clock(time.time()))
        self._files: dict[str, SubagentFile] = {}
        self._saved: dict[str, SubagentResult] = {}
        self.stamps: dict[str, FileStamp] = {}  # From the last read, whether or not it succeeded.
        self._listing_errors: list[str] = []  # An error message for each folder that could not be listed.

    @property
    def is_behind(self) -> bool:
        return self._list_files() != (self.stamps, self._listing_errors)

    @property
    def all(self) -> list[Subagent]:
        """Return the subagents that worked for the session, excluding Claude Code's internal agents."""
        return [file.subagent for file in self._files.values() if not is_internal_agent(file.subagent.path)]

    @property
    def settles_at(self) -> float:
        return min((file.settles_at for file in self._files.values()), default=inf)

    def catch_up(self, next_client: Client) -> Generator[float]:
        self._set_next_client(next_client)
        stamps, self._listing_errors = self._list_files()
        if stamps and not self._files:
            self._load()
        known = self._files
        self._files = {path: known.get(path) or self._new_file(path, stamp) for path, stamp in stamps.items()}
        for path, file in self._files.items():
            was_saved = path not in known and file.is_final
            if stamps[path] != self.stamps.get(path) and not was_saved:
                yield from file.catch_up()
        self.stamps = stamps

    def evaluate(self, session_inputs: Inputs, *, settled: bool | None) -> tuple[list[Finding], list[str]]:
        """Return the subagents' warnings and alarms, and an error message for each part that could not be checked."""
        findings = []
        failures = list(self._listing_errors)
        self._set_next_client(session_inputs.next_client)
        inputs = self._inputs._replace(clock=session_inputs.clock)
        for file in self._files.values():
            file.evaluate(inputs, settled)
            findings += file.result.findings if file.result else []
            failures += file.failures
        self._save()
        return findings, failures

    def _set_next_client(self, next_client: Client) -> None:
        if next_client != self._inputs.next_client:
            self._inputs = self._inputs._replace(next_client=next_client)
            self._saved = {}
            for file in self._files.values():
                file.is_final = False

    def _new_file(self, path: str, stamp: FileStamp) -> SubagentFile:
        saved = self._saved.get(path)
        return SubagentFile(Path(path), saved if saved and saved.stamp == stamp else None, saving=self._saving)

    def _load(self) -> None:
        saved = _SAVED.load(self._session) if self._saving else None
        self._saved = saved.by_path if saved and saved.digest == digest_of(self._inputs) else {}

    def _save(self) -> None:
        files = self._files.items()
        final = {path: file.result for path, file in files if file.result and file.is_final and not file.failures}
        if self._saving and final != self._saved:
            self._saved = final
            _SAVED.save(self._session, _SavedSubagents(digest_of(self._inputs), final))

    def _list_files(self) -> tuple[dict[str, FileStamp], list[str]]:
        errors: list[UnreadableError] = []
        stamps = folders.subagents_of(self._session, errors.append)
        return stamps, [log_failure("a folder of subagents", error) for error in errors]


def with_subagent_findings(own: list[Finding], in_subagents: list[Finding]) -> list[Finding]:
    """Add the subagents' findings to a session's own, as one finding for each cause that affects the whole session."""
    merged = list(own)
    by_rule: dict[str, list[Finding]] = defaultdict(list)
    for finding in in_subagents:
        (by_rule[finding.rule] if RULES[finding.rule].affects_whole_session else merged).append(finding)
    for rule, findings in by_rule.items():
        lead = next((found for found in own if found.rule == rule and found.needs_attention), None)
        if lead:
            merged.remove(lead)
        lead = lead or min(findings, key=lambda found: (not found.active, found.time))
        others = len({found.subagent for found in findings} - {lead.subagent})
        if others:
            more = f" The same happened in {words.count(others, 'other subagent' if lead.subagent else 'subagent')}."
            lead = replace(lead, template=lead.template + more, evidence=lead.evidence | {"other_subagents": others})
        merged.append(lead)
    return sorted(merged, key=lambda found: (bool(found.subagent), 0 if found.subagent else found.row))
