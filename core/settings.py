"""What the user can set, and the defaults."""

import re
from pathlib import Path
from typing import Literal

from msgspec import Struct

Level = Literal["notice", "warning", "alarm"]
Notify = Literal["bell", "desktop", "off"]
Theme = Literal["auto", "dark", "light"]
OnStaleWrite = Literal["ask", "reread"]
OnUnattendedLoss = Literal["tell", "stop"]


def parse_tokens(text: str) -> int:
    """A size such as 200000, 200k or 1M, or else 0."""
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)([kKmM]?)", re.sub("[,_]", "", text))
    return round(float(found[1]) * {"": 1, "k": 1e3, "m": 1e6}[found[2].lower()]) if found else 0


class Thresholds(Struct, frozen=True):
    jump_turns: int = 20
    burst_snapshots: int = 10
    context_high_percent: int = 90
    context_drop_percent: int = 40
    cache_misses: int = 3
    idle_minutes: int = 60
    stale_read_minutes: int = 30
    repeat_calls: int = 10
    thrash_requests: int = 5
    permission_prompts: int = 3


class Settings(Struct, frozen=True):
    window: int = 0  # 0: as the client reports it, or else inferred
    folders: tuple[Path, ...] = ()
    notify: Notify = "bell"
    notify_wait_seconds: int = 0  # 0: a wait is only shown
    theme: Theme = "auto"
    on_stale_write: OnStaleWrite = "ask"
    on_unattended_loss: OnUnattendedLoss = "tell"
    rules: dict[str, Level | Literal["off"]] = {}
    thresholds: Thresholds = Thresholds()

    def level_of(self, rule: str, default: Level = "warning") -> Level | Literal["off"]:
        return self.rules.get(rule, default)

    def interrupts_for(self, rule: str) -> bool:
        """Whether a hook may stop or address the user over a rule. A notice never does."""
        return self.level_of(rule) in ("warning", "alarm")
