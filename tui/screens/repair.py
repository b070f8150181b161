"""Repairs from inside the dashboard, and shows the command that resumes the copy."""

from textual.content import Content

from tipwatch.core import words
from tipwatch.core.recovery.repair import Repair, repair

from .base import SessionPage
from .dialogs import Copyable


def run_repair(page: SessionPage, tip: int) -> None:
    """Asking twice for one branch shows the first copy again."""
    app, asked = page.host, (page.path, tip)

    async def write() -> None:
        if not (done := app.repairs.get(asked)) or not done.path.exists():
            app.toast("Writing a repaired copy…")
            done = await page.run_in_thread(lambda health, analysis: repair(health, analysis, app.environment, tip))
        if done:
            app.repairs[asked] = done
            app.clear_notifications()
            app.push_screen(Copyable("Repaired", done.command, _describe(done, demo=app.is_demo)))

    if not any(worker.group == "repair" and not worker.is_finished for worker in app.workers):
        app.run_worker(write(), group="repair")  # the app's, so that leaving the page does not lose the result


def _describe(done: Repair, *, demo: bool) -> Content:
    notes = list(done.changes)
    if left := sum(branch.turns for branch in done.left_behind):
        notes.append(f"The original is unchanged, and keeps {words.count(left, 'turn')} on other branches.")
    notes += done.notes
    if demo:
        notes.append("This is the demo, so the copy goes when you quit.")
    return Content.assemble(
        (words.safe(f'● Wrote "{done.title}". Resume it with:\n\n'), "$success"),
        (done.command.replace(" && claude", " &&\nclaude") + "\n\n", "bold"),
        (words.safe("\n".join(f"· {note}" for note in notes)), "$dim"),
    )
