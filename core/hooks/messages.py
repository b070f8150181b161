"""Builds the messages that tell the user and the model that the conversation lacks turns."""

from typing import NamedTuple

from ..client.hook_protocol import HookEvent
from ..store.journal import Started
from ..words import count, is_safe_name

_ADVICE_FOR_MODEL = (
    "Files and commits may contain work that you do not remember. Check before you change or redo anything, and say in "
    "your answer that these turns were missing."
)


class RepairTarget(NamedTuple):
    session_id: str
    line: int = 0  # The tip of the branch to keep, or 0 for the branch that a plain repair chooses.

    @property
    def command(self) -> str:
        return f"tipwatch repair {_safe(self.session_id)}" + (f" --tip {self.line}" if self.line else "")

    @property
    def advice(self) -> str:
        return f"To get them back, run `{self.command}` in a shell, and /resume the copy that it creates."


class Loss(NamedTuple):
    """Describes the turns that a Claude Code process has not loaded."""

    problem: str
    remedy: str | RepairTarget
    lacks: str  # What the model lacks and why. It completes "this conversation lacks".

    @property
    def for_user(self) -> str:
        return f"{self.problem} {self.remedy if isinstance(self.remedy, str) else self.remedy.advice}"

    @property
    def for_model(self) -> str:
        return f"tipwatch: this conversation lacks {self.lacks}. {_ADVICE_FOR_MODEL}"


def loss_of(start: Started, event: HookEvent) -> Loss:
    """Describe what a start left out. If the conversation continues in another session, the remedy is to switch."""
    turns = count(start.turns_missing, "finished turn")
    left_out = f"This resume left out {turns}{start.missing_when}." if start.turns_missing else ""
    if start.continued_in:
        moved = f"This conversation continues in session {start.continued_in[:8]}, and this is its old transcript."
        return Loss(
            f"{moved} {left_out}".strip(),
            f"To switch to it, {how_to_switch(start.continued_in)}.",
            f"what is in session {start.continued_in}, where it continues",
        )
    remedy = RepairTarget(start.original or event.session_id)
    if left_out:
        lacks = f"{turns} of the session, as it was resumed at an earlier point"
        return Loss(left_out, remedy, lacks)
    turns = count(start.turns_jumped, "finished turn")
    lacks = f"{turns} of the session, as it once continued from an earlier point"
    return Loss(f"This session jumped back earlier, and still lacks {turns}.", remedy, lacks)


def overtaken_loss(turns: int, remedy: str | RepairTarget) -> Loss:
    added = count(turns, "turn")
    problem = f"Another Claude Code process has added {added} to this session, which this window has not loaded."
    return Loss(problem, remedy, f"{added} that another process has added to the session")


def how_to_switch(session_id: str) -> str:
    return f"type `/resume {_safe(session_id)}`"


def _safe(session_id: str) -> str:
    return session_id if is_safe_name(session_id) else "ID"
