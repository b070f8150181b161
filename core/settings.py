"""The user's tipwatch settings and their defaults."""

import re
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

Level = Literal["notice", "warning", "alarm"]
RuleLevel = Literal["notice", "warning", "alarm", "off"]
Notify = Literal["bell", "desktop", "off"]
Theme = Literal["auto", "dark", "light"]
OnStaleWrite = Literal["ask", "reread"]
OnUnattendedLoss = Literal["tell", "stop"]


_MAX = 100_000_000
_OneOrMore = Annotated[int, Meta(ge=1, le=_MAX)]
_TwoOrMore = Annotated[int, Meta(ge=2, le=_MAX)]
_Percent = Annotated[int, Meta(ge=2, le=100)]


def parse_tokens(text: str) -> int:
    """Parse a token count such as 200000, 200k or 1M. Return 0 if the text is invalid."""
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)([kKmM]?)", re.sub("[,_]", "", text))
    if not match:
        return 0
    multiplier = {"": 1, "k": 1e3, "m": 1e6}[match[2].lower()]
    return round(float(match[1]) * multiplier)


class Thresholds(Struct, frozen=True):
    jump_turns: _OneOrMore = 20
    burst_snapshots: _TwoOrMore = 10
    context_high_percent: _Percent = 90
    context_drop_percent: _Percent = 40
    cache_misses: _TwoOrMore = 3
    idle_minutes: _OneOrMore = 60
    stale_read_minutes: _OneOrMore = 30
    repeat_calls: _OneOrMore = 10
    thrash_requests: _OneOrMore = 5
    permission_prompts: _TwoOrMore = 3


class Settings(Struct, frozen=True):
    window: Annotated[int, Meta(ge=1000, le=_MAX)] = 0  # 0: use the client's value, or else infer it
    folders: tuple[Path, ...] = ()
    notify: Notify = "bell"
    notify_wait_seconds: Annotated[int, Meta(ge=0, le=_MAX)] = 0  # 0: show a waiting session, but never notify
    notify_for: tuple[Literal["waiting", "stopped", "finished"], ...] = ("waiting", "stopped", "finished")
    theme: Theme = "auto"
    on_stale_write: OnStaleWrite = "ask"
    on_unattended_loss: OnUnattendedLoss = "tell"
    repair_on_hold: bool = True
    rules: dict[str, RuleLevel] = {}
    thresholds: Thresholds = Thresholds()

    def level_of(self, rule: str, default: Level = "warning") -> RuleLevel:
        return self.rules.get(rule, default)

    def interrupts_for(self, rule: str) -> bool:
        """Return whether a hook may block or warn the user because of a rule. It never may for a notice."""
        return self.level_of(rule) in ("warning", "alarm")
