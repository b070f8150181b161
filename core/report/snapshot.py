"""Builds a session's health snapshot as plain data.

To protect privacy, it contains only numbers, times, ids and known public words by default.
"""

import platform
import re
import time
from importlib.metadata import version
from typing import Any, get_args

from msgspec.structs import replace

from .. import words
from ..analysis.moves import Move, MoveKind
from ..check.checked_session import CheckedSession
from ..check.health import Incident
from ..context.breakdown import breakdown_at
from ..context.size import context_size
from ..model.edits import edits_on
from ..model.setup import current_setup
from ..model.turns import last_text_reply, turn_at
from ..reader.columns import NONE
from ..redact.text import excerpt
from ..redact.vocabulary import UUID, is_public
from ..rules.rule import Finding
from ..transcript.entry import AccountProblem, DamageKind, Refusal
from ..usage.charge import AVOIDABLE
from ..usage.collect import spending_of
from ..usage.summary import UsageReport
from ..views.chain import draw_chain
from ..views.timeline import Timeline, close_up, context_timelines
from .context import parts_json
from .contract import finding_json, headroom_json
from .schema import Json
from .usage import amount_json

SNAPSHOT_SCHEMA = 1
WITHHELD = "(withheld)"
_TIPWATCH_TERMS = {*get_args(DamageKind), *get_args(Refusal), *get_args(AccountProblem), "unparsable-call"}
_ALWAYS_PRIVATE = ("resource", "action", "question", "tool", "name", "call", "path")
_CONTINUITY_RULES = ("tip-jump", "broken-chain", "stranded-reply", "resume-risk", "stuck")
_MAX_BREAKS = 50
_MAX_LARGEST_ITEMS = 5


def take_snapshot(checked: CheckedSession, *, with_text: bool = False) -> Json:
    return _Snapshot(checked, with_text).take()


def _timeline_json(timeline: Timeline | None) -> Json:
    points, marks = (timeline.points, timeline.marks) if timeline else ((), ())
    return {
        "points": [[round(when), tokens] for when, tokens in points],
        "marks": [{"time": round(mark.time), "kind": mark.kind, "size": mark.size} for mark in marks],
    }


class _Snapshot:
    def __init__(self, checked: CheckedSession, with_text: bool) -> None:
        self.health = checked.health
        self.analysis = checked.analysis
        self.index = checked.analysis.index
        self.with_text = with_text
        self.target = self.health.session_id if UUID.fullmatch(self.health.session_id) else "ID"

    def take(self) -> Json:
        health = self.health
        analysis = self.analysis
        prediction = analysis.next_resume.prediction
        timeline = next(iter(context_timelines(analysis, analysis.moves)), None)
        return {
            "schema": SNAPSHOT_SCHEMA,
            "tipwatch": version("tipwatch"),
            "exported_at": words.iso(time.time()),
            "with_text": self.with_text,
            "system": platform.system(),
            "session": {
                "entry_point": self.redact_words(analysis.session.content(analysis.tree.tip).entry_point) or None,
                "id": self.redact_words(health.session_id),
                "started": words.iso(health.label.started),
                "ended": words.iso(health.last_active),
                "lines": health.lines,
                "turns": analysis.tree.turns[analysis.tree.tip] if health.tip_line else 0,
                "requests": len(analysis.requests),
            }
            | self.text(title=health.label.title, project=health.label.project),
            "verdict": health.verdict,
            "headline": health.headline,
            "parts_not_checked": len(health.failures),
            "conclusions": self.conclusions(),
            "findings": [self.finding(finding) for finding in health.findings],
            "usage": self.usage(),
            "continuity": self.continuity(),
            "context": {
                "tokens": health.tokens or None,
                "tokens_is_estimate": health.has_placeholder_usage,
                "window": health.window.tokens,
                "window_source": health.window.source,
                **headroom_json(health.headroom),
                **_timeline_json(timeline),
                "close_up": self.close_up(),
                **self.breakdown(),
            },
            "chain": [
                {"kind": link.kind, "line": link.line, "time": words.iso(link.time), "note": link.note, "tag": link.tag}
                | self.text(text=self.text_at(link.text_row))
                for link in draw_chain(analysis, analysis.moves)
            ],
            "breaks": self.breaks(),
            "bursts": [dict(found.evidence) for found in health.findings if found.rule == "snapshot-burst"],
            "setup": {
                part.replace(" ", "_"): value and self.redact_words(value)
                for part, value in current_setup(analysis.session, analysis.requests).items()
            },
            "resume": {
                "client": prediction.client.name,
                "outlook": health.resume_safety.state,
                "whole": prediction.loads_every_turn,
                "certain": not prediction.uncertainty,
                "turns_left_out": prediction.turns_left_out,
                "attaches_to_line": self.index.line[prediction.attaches_to] if prediction.attaches_to != NONE else None,
                "messages_sent": len(prediction.sent),
                "message": self.resume_message(),
            },
        }

    def conclusions(self) -> list[Json]:
        """Return what happened and what to do, for each rule that needs attention, worst first."""
        health = replace(self.health, target=self.target)
        leads = [
            incident for incident in health.incidents if incident.urgency or incident.lead == health.failed_requests
        ]
        conclusions: dict[str, Json] = {}
        for incident in leads:
            message = Incident(tuple(map(self.redacted, incident.findings))).message
            lead = incident.lead
            conclusion = {"rule": lead.rule, "line": lead.line, "time": words.iso(lead.time), "message": message}
            conclusions.setdefault(lead.rule, conclusion | {"remedy": health.remedy_for(lead)})
        return list(conclusions.values())

    def resume_message(self) -> str:
        safety = self.health.resume_safety
        if safety.state == "incomplete":  # Its explanation quotes a finding, which is not redacted.
            return "The next resume loads only part of the conversation."
        if safety.state == "needs repair":
            return "The next resume continues from the current branch, and only a repair restores what was lost."
        return safety.explanation

    def usage(self) -> Json:
        report = UsageReport(spending_of(self.analysis), 0.0)
        causes = [
            {"cause": row.key, "name": row.name, "avoidable": row.key in AVOIDABLE, "share": round(row.share, 4)}
            | amount_json(row.amount)
            for row in report.causes
        ]
        return {"summary": report.conclusion("this session"), "total": amount_json(report.total), "causes": causes}

    def close_up(self) -> Json | None:
        faults = [found for found in self.health.findings if found.level != "notice" and not found.subagent]
        for fault in faults:
            if timeline := close_up(self.analysis, fault.row):
                return _timeline_json(timeline)
        return None

    def breakdown(self) -> Json:
        session = self.analysis.session
        breakdown = breakdown_at(session, self.analysis.tree.tip)
        largest = [
            {"line": self.index.line[item.row], "kind": item.part, "tokens": round(item.tokens)}
            | self.text(name=item.title if item.name else self.text_at(item.row))
            for item in breakdown.largest[:_MAX_LARGEST_ITEMS]
        ]
        return {"parts": parts_json(breakdown), "largest": largest}

    def text(self, **fields: str) -> Json:
        return {name: excerpt(text) for name, text in fields.items()} if self.with_text else {}

    def redact_words(self, value: str) -> str:
        """Withhold each word of a value that is not known to be public, unless the export includes text."""
        if self.with_text:
            return excerpt(value, 2000)
        kept = (
            word if is_public(word) or word in _TIPWATCH_TERMS or re.fullmatch(r"#?\d{1,6}", word) else WITHHELD
            for word in value.split()
        )
        return " ".join(dict.fromkeys(kept))

    def text_at(self, row: int) -> str:
        return self.analysis.session.content(row).text if self.with_text else ""

    def evidence(self, key: str, value: Any) -> Any:
        """Redact a value from a finding's evidence. By default, only numbers and known public words are kept."""
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, list | tuple):
            return [self.evidence(key, item) for item in value]
        if self.with_text or (isinstance(value, str) and key not in _ALWAYS_PRIVATE):
            return self.redact_words(str(value))
        return WITHHELD

    def redacted(self, finding: Finding) -> Finding:
        return replace(finding, evidence={key: self.evidence(key, value) for key, value in finding.evidence.items()})

    def finding(self, finding: Finding) -> Json:
        extra = {"in_subagent": bool(finding.subagent), "needs_no_action": not finding.is_shown}
        return finding_json(replace(self.redacted(finding), subagent="")) | extra

    def breaks(self) -> list[Json]:
        """Return the transcript entries on both sides of each tip move and missing parent, for use in bug reports."""
        tree = self.analysis.tree
        found: list[tuple[int, str, dict[str, int]]] = [
            (
                move.step.shown,
                move.kind.name.lower(),
                {"parent": move.step.parent, "previous tip": move.step.previous, "first after": move.step.first},
            )
            for move in self.analysis.moves
            if not move.waiting
        ]
        found += [
            (row, "gap", {"previous tip": gap.previous, "first after": row})
            for row, gap in tree.gaps.items()
            if gap.splits_history
        ]
        return [
            {
                "kind": kind,
                "line": self.index.line[at],
                "entries": [self.entry(role, row) for role, row in rows.items() if row != NONE],
            }
            for at, kind, rows in sorted(found, key=lambda each: each[0])[-_MAX_BREAKS:]
        ]

    def entry(self, role: str, row: int) -> Json:
        index = self.index
        session = self.analysis.session
        parent = index.parent[row]
        prompt = self.text_at(turn_at(session, row).opener)
        reply = self.text_at(last_text_reply(session, row))
        return {
            "role": role,
            "line": index.line[row],
            "type": self.redact_words(session.content(row).type),
            "uuid": self.redact_words(index.uuid(row)),
            "parent_line": index.line[parent] if parent >= 0 else None,
            "time": words.iso(index.time[row]),
            "tokens": context_size(session, row) or None,
        } | self.text(prompt=prompt, reply=reply)

    def continuity(self) -> Json:
        """Return how much work was lost or repeated, and the time from the first fault until the session recovered."""
        analysis = self.analysis
        findings = [found for found in self.health.findings if not found.subagent]
        jumps = [move for move in analysis.moves if move.kind is MoveKind.JUMP and not move.waiting]
        lost = [move.step for move in jumps if not move.undone][:_MAX_BREAKS]
        edits = {edit.call.target for step in lost for edit in edits_on(analysis.family, step.previous, step.fork)}
        faults = [found for found in findings if found.rule in _CONTINUITY_RULES and found.level != "notice"]
        began = min((found.time for found in faults if found.rule != "resume-risk"), default=0.0)
        end_times = [self.fault_end_time(found, analysis.moves) for found in faults]
        sound = all(end_times)
        last = analysis.session.time_near(len(self.index) - 1) if len(self.index) else 0.0
        ended = max(end_times, default=0.0) if sound else last
        return {
            "turns_lost": sum(step.turns_lost for step in lost),
            "files_changed_in_lost_turns": len(edits),
            "actions_repeated": sum(found.rule == "repeated-work" for found in findings),
            "first_fault_at": words.iso(began),
            "sound": sound,
            "seconds_unsound": max(0, round(ended - began)) if began else 0,
        }

    def fault_end_time(self, fault: Finding, moves: list[Move]) -> float:
        """Return the time at which the transcript shows that a fault ended, or 0. Acknowledging it does not count."""
        if fault.rule == "tip-jump" and any(move.undone and move.step.shown == fault.row for move in moves):
            later = (move.step.row for move in moves if move.step.row > fault.row and move.step.turns_regained)
            return self.index.time[next(later, fault.row)]
        if fault.rule == "stuck" and (reply := self.analysis.request_after(fault.row)):
            return self.index.time[reply.row]
        if fault.rule in ("broken-chain", "stranded-reply"):
            return next((self.index.time[row] for row in self.analysis.compactions if row > fault.row), 0.0)
        return 0.0
