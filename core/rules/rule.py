"""What a rule is, and what it reports."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct

from ..reader.columns import NONE
from ..settings import Level
from ..words import one_line

if TYPE_CHECKING:
    from ..analysis.analysis import Analysis

RANK: dict[str, int] = {"notice": 0, "warning": 1, "alarm": 2}


class Finding(Struct, frozen=True):
    row: int
    headline: str  # a few words, for the verdict line
    # Words from the transcript never go into `template`. It names them as {placeholders} for values in
    # `evidence`, so that an export can withhold them.
    template: str
    evidence: dict[str, Any] = {}
    active: bool = True
    only_notice: bool = False  # only a notice this time, whatever the rule's level
    provisional: bool = False  # later lines may still explain it
    incident: int = NONE  # the row of the finding that this one repeats or follows from
    # Filled in when the rules are run.
    rule: str = ""
    level: Level = "notice"
    line: int = 0
    time: float = 0.0
    entry: str = ""  # what an acknowledgement is keyed by: a uuid where there is one
    acknowledged: bool = False
    subagent: str = ""  # the path of its transcript, if the finding is in one

    @property
    def message(self) -> str:
        return self.template.format_map({key: one_line(str(value)) for key, value in self.evidence.items()})

    @property
    def key(self) -> tuple[str, str]:
        return self.rule, self.entry

    @property
    def needs_attention(self) -> bool:
        return self.active and self.level != "notice"


class Rule(NamedTuple):
    id: str
    level: Level
    sees: str
    matters: str
    remedy: str
    find: Callable[["Analysis"], Iterable[Finding]]


def runs_of(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive numbers, so that a run makes one finding."""
    runs: list[tuple[int, int]] = []
    for number in numbers:
        runs.append((runs.pop()[0] if runs and runs[-1][1] == number - 1 else number, number))
    return runs
