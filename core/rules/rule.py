"""Defines a rule and the findings that it reports."""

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
    # Transcript text never goes into `template`. The template refers to it through {placeholders} for values in
    # `evidence`, so that an export can redact it.
    template: str
    evidence: dict[str, Any] = {}
    active: bool = True
    only_notice: bool = False  # report this finding as a notice, whatever the rule's level
    provisional: bool = False  # later lines may still explain it
    incident: int = NONE  # the row of the finding that this one repeats or follows from
    episode: str = ""  # changes when a fault clears and then recurs on the same row
    needs_confirming: bool = False  # only the user knows whether it was intended
    show_under_verdict: bool = False  # show it below the verdict line, even though it is only a notice
    needs_no_action: bool = False  # as a notice, it appears only in JSON
    remedy: str = ""  # overrides the rule's remedy; {repair} is the repair command and {target} is the session
    repair_tip: int = NONE  # the tip of the branch whose repaired copy fixes the fault, if there is one
    branch_is_lost: bool = False  # that branch has left the context or soon will, so a plain `repair` may choose it
    # Filled in when the rules are run.
    rule: str = ""
    level: Level = "notice"
    line: int = 0
    repair_line: int = 0
    time: float = 0.0
    entry: str = ""  # the key for acknowledgements: the entry's uuid, if it has one
    acknowledged: bool = False
    subagent: str = ""  # the path of the subagent's transcript, if the finding is in a subagent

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
    def is_shown(self) -> bool:
        """Whether people are shown it. A notice whose remedy is to do nothing only distracts them."""
        return self.level != "notice" or not self.needs_no_action

    @property
    def is_repairable(self) -> bool:
        return self.repair_tip != NONE


class Rule(NamedTuple):
    id: str
    level: Level
    expected: str  # the expected behaviour of a healthy session, for a bug report
    description: str
    impact: str
    remedy: str
    find: Callable[[Analysis], Iterable[Finding]]
    affects_whole_session: bool = False  # its findings in a session's subagents all have the same cause
    means_missing_history: bool = False  # while it needs attention, a resume does not have the whole conversation

    @property
    def general_remedy(self) -> str:
        """Return the rule's remedy as the manual shows it, with ID in place of a particular session."""
        return self.remedy.replace("{target}", "ID")


def runs_of(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """Return the first and last number of each consecutive run, so that a rule can report one finding per run."""
    runs: list[tuple[int, int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1] = (runs[-1][0], number)
        else:
            runs.append((number, number))
    return runs
