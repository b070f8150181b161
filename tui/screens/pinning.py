"""Pins or unpins a prompt from any screen that shows one."""

from textual.binding import Binding

from tipwatch.core.check.checked_session import CheckedSession
from tipwatch.core.check.pins import add_pin, pins_of, remove_pin
from tipwatch.core.hooks.install import PINS_NEED_HOOKS, are_hooks_enabled

from .base import SessionPage

PIN = Binding("p", "pin", "pin", tooltip="Pin or unpin a prompt. It is resent to the model after every compaction")


async def toggle_pin(page: SessionPage, row: int) -> None:
    environment = page.host.environment

    def toggle(checked: CheckedSession) -> str:
        session = checked.session
        journal = environment.journal(session.id)
        pins = pins_of(session, *environment.history_of(session.identity))
        if pinned := next((pin for pin in pins if pin.row == row), None):
            remove_pin(journal, pinned)
            return "Unpinned."
        add_pin(session, journal, pins, row)
        if not are_hooks_enabled(environment, session.folder):
            return f"Pinned. {PINS_NEED_HOOKS}"
        return "Pinned. It is resent to the model, word for word, whenever it leaves the context."

    if message := await page.ask(toggle):
        page.host.toast(message)
