"""Writes the repaired copy while a prompt is held, so that the user needs only one command to switch to it."""

from ..check.checker import check_session
from ..check.environment import Environment
from ..client import folders
from ..client.hook_protocol import HookEvent
from ..model.branches import find_row
from ..reader.columns import NONE
from ..recovery.repair import needs_repair, repair
from ..words import one_line
from .messages import RepairTarget

_MAX_TRANSCRIPT_BYTES = 100 << 20  # A larger one would not be copied in time.


def prepare_copy(event: HookEvent, target: RepairTarget) -> str:
    """Write a repaired copy, or reuse the existing one, and return how to switch to it. Return "" if there is none."""
    environment = Environment()
    is_own = target.session_id == event.session_id
    path = event.transcript if is_own else folders.find_beside(event.transcript, target.session_id)
    if not environment.settings.repair_on_hold or not path or path.stat().st_size > _MAX_TRANSCRIPT_BYTES:
        return ""
    checked = check_session(path, environment, settled=True)
    if not (target.line or needs_repair(checked)):
        return ""
    tip = find_row(checked.session, str(target.line)) if target.line else NONE
    copy = repair(checked, environment, tip)
    if not copy.cured:
        return ""
    if event.is_from_editor:
        advice = f'A repaired copy has them: open "{one_line(copy.title)}" from the past conversations.'
    else:
        advice = f"A repaired copy has them. To switch to it, type `/resume {copy.session_id}`."
    if copy.model:
        advice += f" It needs the model {copy.model}, so select that before you send a prompt."
    return f"{advice} (For details, run `{target.command}` in a shell.)"
