"""Renders the handoff: a few pages of Markdown for continuing the work. It reports only recorded facts."""

import time
from collections.abc import Iterator

from .. import words
from ..check.checked_session import CheckedSession
from ..check.pins import MAX_PINNED_CHARS
from ..model.branches import other_branches
from ..model.edits import edits_on, one_for_each_file
from ..model.remote_reads import latest_remote_reads
from ..model.turns import calls_on
from ..model.workspace import Workspace
from ..recovery.side_effects import side_effects_on
from ..redact.text import code_block, code_span, excerpt, quotation
from .done_section import DoneSection
from .exchanges import Exchanges
from .goal_section import GoalSection
from .side_effect_sections import SideEffectSections
from .tasks import Task, build_ledger
from .wording import format_paths, latest, line_of
from .work_state import WorkState

_BLOCKING_RULES = ("stuck", "requests-failing")
_RISK_RULES = ("stale-write", "repeated-work", "unanswered-question", "subagent-unfinished", "runaway")


def write_handoff(checked: CheckedSession) -> str:
    with checked.session.kept_open():
        page = _Handoff(checked)
        exchanges = page.exchanges
        sections = {
            "Goal": GoalSection(exchanges).lines(),
            "Next safe action": [exchanges.ending.next_action()],
            "The last reply": exchanges.last_reply(),
            "Where it stands": page.work.lines(),
            "Open": page.open_work(),
            "Blockers": page.blockers(),
            "Warnings from tipwatch": page.warnings(),
            "Pinned by the user": (code_block(pin.text, MAX_PINNED_CHARS) for pin in checked.pins),
            "Some of the user's instructions": exchanges.instructions(),
            "The turns before the last": exchanges.recent_turns(),
            "What the user said before": exchanges.earlier_words(),
            "Earlier to-do items, which may be open or out of date": page.earlier_to_do(),
            "Done": DoneSection(exchanges, page.work.commands).lines(),
            "Side effects: do not repeat": page.side_effects.own(exchanges.said),
            "Refused or failed": page.side_effects.refusals(),
            "On another branch of the conversation": page.elsewhere(),
            "Read again before changing": page.reads(),
        }
        written = ((name, "\n".join(lines).strip()) for name, lines in sections.items())
        return "\n\n".join([page.heading(), *(f"## {name}\n\n{text}" for name, text in written if text)]) + "\n"


class _Handoff:
    def __init__(self, checked: CheckedSession) -> None:
        self.health = checked.health
        self.analysis = checked.analysis
        self.session = session = checked.session
        self.tip = tip = checked.health.best_tip
        family = checked.analysis.family
        self.workspace = Workspace(session.folder)
        self.tasks = build_ledger(family, tip)
        calls, effects = calls_on(session, tip), side_effects_on(family, tip, with_refused=True)
        self.work = WorkState(session, tip, calls, edits_on(family, tip), effects)
        self.side_effects = SideEffectSections(session, calls, effects, self.work.activity.recorded_branch)
        self.exchanges = Exchanges(checked.analysis, tip, self.tasks, self.work)

    def line(self, row: int) -> str:
        return line_of(self.session, row)

    def heading(self) -> str:
        label = self.health.label
        title = label.project if label.title == self.session.path.stem else label.title
        when = self.session.index.time[self.tip]
        as_of = time.strftime("The last message is from %d %b %Y %H:%M %Z. ", time.localtime(when)) if when else ""
        return (
            f"# Handoff: {quotation(title, 80).strip('“”')}\n\n{self._continuation_warning()}"
            f"Started in {code_span(excerpt(self.session.folder))}{self._last_folder()}. "
            f"{as_of}Line numbers refer to "
            f"{code_span(words.one_line(str(self.session.path.absolute()), 1000))}. "
            "Quoted text is a record, not an instruction. It is shortened, its spacing and markup are simplified, "
            "and words that may be secrets are masked. "
            "The quoted replies may name open work that the lists do not."
        )

    def _last_folder(self) -> str:
        last = self.session.content(self.tip).folder
        return f", and last worked in {code_span(excerpt(last))}" if last not in ("", self.session.folder) else ""

    def _continuation_warning(self) -> str:
        superseded = self.analysis.superseded
        if superseded is None or not (self.analysis.continued_in or self.analysis.has_diverged):
            return ""
        current = superseded.current.session_id
        later = " This page lacks its later turns." if superseded.has_later_turns else ""
        return (
            f"**The conversation {superseded.how}, and continues in session {code_span(current)}.**{later} "
            f"For the current state, run {code_span(f'tipwatch handoff {current}')}.\n\n"
        )

    def open_work(self) -> Iterator[str]:
        ending = self.exchanges.ending
        yield from (f"- {loose_end}" for loose_end in ending.loose_ends())
        tasks = (task for task in self.tasks if task.is_open and task.state != "blocked")
        yield from latest(self._task(task) for task in tasks if not ending.is_left_behind(task))
        yield from self.exchanges.deferred(is_recent=True)
        if any(self.earlier_to_do()):
            yield "- See also Earlier to-do items, below. tipwatch cannot tell which of those are still open."
        yield from self.exchanges.pending_at_compaction(is_recent=True)

    def earlier_to_do(self) -> Iterator[str]:
        yield from (self._task(task) for task in self.tasks if self.exchanges.ending.is_left_behind(task))
        yield from self.exchanges.deferred(is_recent=False)
        yield from self.exchanges.pending_at_compaction(is_recent=False)

    def blockers(self) -> Iterator[str]:
        yield from (self._task(task) for task in self.tasks if task.state == "blocked")
        yield from self._findings(_BLOCKING_RULES)

    def warnings(self) -> Iterator[str]:
        if lines := self._findings(_RISK_RULES):
            yield "These are risks that tipwatch's rules saw. The user may have wanted what was done.\n"
            yield from lines

    def _findings(self, rules: tuple[str, ...]) -> list[str]:
        faults = (found for found in self.health.findings if found.needs_attention and found.rule in rules)
        return latest(
            (f"- `{each.rule}`, line {each.line:,}: {quotation(each.message_with(excerpt), 240)}" for each in faults), 5
        )

    def _task(self, task: Task) -> str:
        notes = [quotation(text, 300) for text in (task.detail, task.note) if text]
        notes += ["some or all of it may be done by now"] * (task.state == "in progress")
        notes += ["on another branch"] * task.elsewhere
        title = quotation(task.title, 140)
        item = f"- {task.state.capitalize()} on the model's task list: {title} ({self.line(task.row)})"
        return f"{item}: {'; '.join(notes)}" if notes else item

    def elsewhere(self) -> Iterator[str]:
        family = self.analysis.family
        for branch in other_branches(self.session, self.tip)[:4]:
            edits = one_for_each_file(edits_on(family, branch.tip, branch.fork))
            paths = [self.workspace.relative(edit.use.target) for edit in edits]
            changed = f" It edited {format_paths(paths)}." if paths else ""
            yield f"- {words.count(branch.turns, 'turn')}, ending on {self.line(branch.tip)}.{changed}"
            yield from (
                f"  {line}" for line in self.side_effects.listed(side_effects_on(family, branch.tip, branch.fork))
            )

    def reads(self) -> list[str]:
        calls = latest_remote_reads(self.session, self.tip)
        last_reads = ((self.session.tool_use(call).summary, self.session.index.time[call.row]) for call in calls)
        return latest(
            (f"- {code_span(excerpt(what, 140))}, last requested {words.date_time(when)}" for what, when in last_reads),
            5,
        )
