"""Renders the handoff's lists of side effects: those that happened, and those that were refused or failed."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import get_args

from ..model.session import Session
from ..model.turns import was_run
from ..model.user_words import UserWords
from ..reader.columns import NONE
from ..recovery.outcomes import Category, SideEffect
from ..redact.text import code_span, excerpt, quotation
from ..shell.effects import ShellEffect
from ..transcript.entry import Call
from .wording import format_command, latest, line_of, place_of

_UNDOES_A_COMMIT = re.compile(r"(?i)\bI (?:\w+ )?(?:undo|undid|undone|revert(?:ed)?|reset)\b.{0,30}\bcommit")


class SideEffectSections:
    def __init__(self, session: Session, calls: list[Call], effects: list[SideEffect], branch: str) -> None:
        self.session = session
        self.calls = calls
        self.effects = effects
        self.branch = branch

    def line(self, row: int) -> str:
        return line_of(self.session, row)

    def own(self, said: list[UserWords]) -> Iterator[str]:
        yield from self.listed([each for each in self.effects if each.state != "refused"])
        if any(each.commit for each in self.effects):
            yield "\nA commit that the user undid or rebased is still listed here, so check `git log`."
            for each in [each for each in said if _UNDOES_A_COMMIT.search(each.text[:2000])][-3:]:
                yield f"On {self.line(each.row)} the user spoke of undoing a commit: {quotation(each.text, 120)}"

    def listed(self, effects: list[SideEffect]) -> Iterator[str]:
        in_order = sorted(effects, key=lambda effect: get_args(Category).index(effect.category))
        for category, members in groupby(in_order, attrgetter("category")):
            rows_by_text: dict[tuple[str, str], list[int]] = {}
            for effect in members:
                place = place_of(effect, self.session, self.branch)
                key = (
                    format_command(effect.what, 150)
                    + place
                    + f", titled {quotation(effect.title, 120)}" * bool(effect.title),
                    f": {effect.remark}" * bool(effect.remark) + _printed(effect),
                )
                rows_by_text[key] = [*rows_by_text.pop(key, []), effect.row]  # This orders them by last occurrence.
            yield f"- {category}"
            lines = (f"  - {what} ({self._occurrences(rows)}){remark}" for (what, remark), rows in rows_by_text.items())
            yield from latest(lines, 20 if category in ("Commits", "Pull requests and issues") else 8, "  ")

    def refusals(self) -> list[str]:
        """List the attempts that failed, unless the same command, or any later commit for a commit, succeeded."""
        last_done = {
            _attempt(effect): effect.row for effect in self.effects if effect.state not in ("refused", "unsure")
        }
        refused = (each for each in self.effects if each.state == "refused")
        failed = (each for each in refused if each.row > last_done.get(_attempt(each), NONE))
        lines = (
            f"- {each.category}: {code_span(excerpt(each.what, 150))} ({self.line(each.row)}){_printed(each)}"
            for each in failed
        )
        return [*latest(lines, 5), *latest(self._never_run(), 3)]

    def _never_run(self) -> Iterator[str]:
        """List the side effects that were denied or blocked, unless the same kind of command ran later."""
        waiting: dict[tuple[str, ...], str] = {}
        for call in self.calls:
            if self.session.has_shell_effect(call, ShellEffect.EXTERNAL):
                for command in self.session.tool_use(call).command_line.having(ShellEffect.EXTERNAL):
                    targets = command.operands[:2] if command.effects & ShellEffect.PUSH else ()
                    kind = (command.program, *command.subcommands, *targets)
                    waiting.pop(kind, None)
                    if not was_run(self.session, call):
                        what = code_span(excerpt(command.syntax.text, 150))
                        waiting[kind] = f"- Denied or blocked, so not run: {what} ({self.line(call.row)})"
        yield from waiting.values()

    def _occurrences(self, rows: list[int]) -> str:
        return f"at least {len(rows)} times, last on {self.line(rows[-1])}" if len(rows) > 1 else self.line(rows[-1])


def _attempt(effect: SideEffect) -> str:
    return effect.category if effect.category == "Commits" else re.sub(r"^https://\S+ ", "", effect.what)


def _printed(effect: SideEffect) -> str:
    return f". The call printed {quotation(effect.error, 200)}" if effect.error else ""
