"""Resumes a conversation from any screen that shows one."""

from pathlib import Path

from tipwatch.core.errors import TipwatchError
from tipwatch.core.recovery.restore_plan import RestorePoint
from tipwatch.core.recovery.resume_plan import ResumePlan, plan_resume, where_it_is_open

from .. import tmux
from ..host import Host, in_background
from .dialogs import TextDialog
from .recover import RecoverScreen


async def resume(host: Host, path: str) -> None:
    """Go to where a conversation is open, or offer its repair, or start Claude Code on it.

    In tmux that opens a pane. Elsewhere the dashboard exits, and its caller starts Claude Code in this terminal.
    """
    if host.is_finder:
        host.exit(Path(path))
        return
    plan = await host.attempt(in_background(lambda: plan_resume(Path(path), host.environment)))
    if plan is None:
        return
    health = plan.checked.health
    if process := plan.open_in:
        can_go = tmux.is_inside() and not host.is_demo and process.liveness == "running"
        if not (can_go and await in_background(lambda: tmux.go_to_pane_of(process.terminal_pid or process.pid))):
            host.toast(where_it_is_open(process))
    elif plan.needs_repair:
        host.toast(f"{plan.problem} Repair it first.")
        host.push_screen(RecoverScreen(str(health.path), RestorePoint(health.best_tip), health.fingerprint))
    elif plan.needs_copy:
        host.toast(f"{plan.problem} `tipwatch resume {health.target}` copies it there.")
    elif host.is_demo:
        host.push_screen(TextDialog("Outside the demo, this would run", plan.command.text))
    elif await host.attempt(in_background(lambda: _start_in_pane(plan))) is False:
        host.exit(health.path)


def _start_in_pane(plan: ResumePlan) -> bool:
    """Return False if there is no tmux to open a pane in. Raise TipwatchError if Claude Code cannot be started."""
    plan.command.program()
    if tmux.is_inside() and not tmux.open_pane(plan.command.text):
        raise TipwatchError("tmux could not open a pane; the window may be too small")
    return tmux.is_inside()
