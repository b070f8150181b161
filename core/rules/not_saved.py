from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from ..reader.columns import NONE
from .rule import Finding, Rule

_TIMESTAMP_TOLERANCE_SECONDS = 5  # between a prompt's times in the prompt history and in the transcript
_WRITE_GRACE_SECONDS = 20
_MIN_PROMPTS = 2  # A single missing prompt may have been withdrawn, or blocked by a hook.
_MIN_TURN_SECONDS = 2
_MAX_ROWS_SEARCHED = 200


def find(analysis: Analysis) -> Iterator[Finding]:
    index = analysis.index
    if not len(index) or analysis.session.is_subagent:
        return
    last_entry = max(index.time[-_MAX_ROWS_SEARCHED:]) or analysis.inputs.modified
    if prompts := _unsaved_prompts(analysis, last_entry + _TIMESTAMP_TOLERANCE_SECONDS):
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
        return when > since and not inputs.clock.is_before(when + _WRITE_GRACE_SECONDS)

    typed = sum(map(is_overdue, inputs.prompt_times))
    ran_a_turn = any(
        is_overdue(process.prompted)
        and process.status == "idle"
        and process.status_since > process.prompted + _MIN_TURN_SECONDS
        for process in inputs.processes
    )
    return max(typed, 1) if typed >= _MIN_PROMPTS or ran_a_turn else 0


RULE = Rule(
    "not-saved",
    "alarm",
    expected="Every prompt is written to the transcript.",
    description="Claude Code's prompt history or process list shows prompts that are missing from the transcript. A "
    "file with a title and no conversation is a notice.",
    impact="The running session works, but those turns exist nowhere else, and a resume may lose the earlier ones too.",
    remedy="Do not close the session. Use /export to save it, and check that the disk has free space and is writable.",
    find=find,
    means_missing_history=True,
)
