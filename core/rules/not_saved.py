from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from ..reader.columns import NONE
from .rule import Finding, Rule

_SLACK = 5  # seconds between the client's two records of one prompt
_TIME_TO_WRITE = 20
_LEAST_PROMPTS = 2  # a single one may have been withdrawn, or held by a hook
_SHORTEST_TURN = 2  # seconds
_ROWS_SEARCHED = 200


def find(analysis: Analysis) -> Iterator[Finding]:
    index = analysis.index
    if not len(index) or analysis.session.is_subagent:
        return
    last_entry = max(index.time[-_ROWS_SEARCHED:]) or analysis.inputs.modified
    if prompts := _unsaved_prompts(analysis, last_entry + _SLACK):
        yield Finding(
            max(analysis.tree.tip, 0),
            "NOT BEING SAVED" if analysis.inputs.processes else "PROMPTS NOT SAVED",
            f"{words.count(prompts, 'prompt')} typed after {words.date_time(last_entry)} never reached the transcript.",
            {"prompts": prompts},
            provisional=not analysis.inputs.settled,
        )
    elif analysis.tree.tip == NONE and index.title_row != NONE and not analysis.inputs.processes:
        message = "The file has a title and no conversation."
        yield Finding(index.title_row, "Nothing was saved", message, {"prompts": 0}, only_notice=True)


def _unsaved_prompts(analysis: Analysis, since: float) -> int:
    inputs = analysis.inputs

    def is_overdue(when: float) -> bool:
        return when > since and not inputs.clock.is_before(when + _TIME_TO_WRITE)

    typed = sum(map(is_overdue, inputs.prompt_times))
    ran_a_turn = any(
        is_overdue(process.prompted)
        and process.status == "idle"
        and process.status_since > process.prompted + _SHORTEST_TURN
        for process in inputs.processes
    )
    return max(typed, 1) if typed >= _LEAST_PROMPTS or ran_a_turn else 0


RULE = Rule(
    "not-saved",
    "alarm",
    expected="Every prompt is written to the transcript.",
    sees="Claude Code's prompt history or its list of processes shows prompts that the transcript did not get. A file "
    "with a title and no conversation is a notice.",
    matters="The running session works, but those turns exist nowhere else, and a resume may lose all before them too.",
    remedy="Do not close the session. Use /export to save it, and check that the disk has room and can be written.",
    find=find,
)
