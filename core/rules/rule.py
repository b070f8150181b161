"""What a rule is, and what it reports."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from msgspec import Struct

from ..analysis.analysis import Analysis
from ..reader.columns import NONE
from ..settings import Level
from ..words import one_line

RANK: dict[str, int] = {"notice": 0, "warning": 1, "alarm": 2}


class Finding(Struct, frozen=True):
    row: int
    headline: str  # a few words, for the verdict line
    # Words from the transcript never go into `template`. It names them as {placeholders} for values in
    # `evidence`, so that an export can withhold them.
    template: str
    evidence: dict[str, Any] = {}
    active: bool = True
    only_notice: bool = False  # this time, whatever the rule's level
    provisional: bool = False  # later lines may still explain it
    incident: int = NONE  # the row of the finding that this one repeats or follows from
    episode: str = ""  # differs when a fault has ended and come back on the same row
    needs_confirming: bool = False  # only the user can tell whether it was meant
    show_under_verdict: bool = False  # under the verdict, though only a notice
    remedy: str = ""  # in place of the rule's. {repair} stands for the command, and {target} for the session
    repair_tip: int = NONE  # the end of the branch whose repaired copy puts this right, if there is one
    branch_is_lost: bool = False  # that branch is out of sight or about to be, so a plain `repair` may choose it
    # Filled in when the rules are run.
    rule: str = ""
    level: Level = "notice"
    line: int = 0
    repair_line: int = 0
    time: float = 0.0
    entry: str = ""  # what an acknowledgement is keyed by: a uuid where there is one
    acknowledged: bool = False
    subagent: str = ""  # the path of its transcript, if the finding is in one

    @property
    def message(self) -> str:
        return self.message_with(one_line)

    def message_with(self, shorten: Callable[[str], str]) -> str:
        return self.template.format_map({key: shorten(str(value)) for key, value in self.evidence.items()})

    @property
    def key(self) -> tuple[str, str]:
        return self.rule, self.entry

    @property
    def needs_attention(self) -> bool:
        return self.active and self.level != "notice"

    @property
    def is_repairable(self) -> bool:
        return self.repair_tip != NONE


class Rule(NamedTuple):
    id: str
    level: Level
    expected: str  # what holds in a sound session, for a bug report
    sees: str
    matters: str
    remedy: str
    find: Callable[[Analysis], Iterable[Finding]]

    @property
    def general_remedy(self) -> str:
        """The remedy for the manual, with ID in place of a particular session."""
        return self.remedy.replace("{target}", "ID")


def runs_of(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive numbers, so that a run makes one finding."""
    runs: list[tuple[int, int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1] = (runs[-1][0], number)
        else:
            runs.append((number, number))
    return runs
