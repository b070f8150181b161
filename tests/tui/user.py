"""Simulate a dashboard user who presses keys and reads the screen."""

import asyncio
from contextlib import asynccontextmanager
from unittest.mock import Mock

import pytest

from tipwatch.core.check.environment import Environment
from tipwatch.core.monitor.monitor import Monitor
from tipwatch.tui.app import Tipwatch

HOSTILE = "[/nope] [@click=app.quit]x \x1b]0;t\x07 画面😀"


class User:
    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press

    @property
    def rings(self):
        return self.app.bell.call_count

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def waits_for(self, condition, what):
        for _ in range(1000):
            if condition():
                return
            await asyncio.sleep(0.02)
        pytest.fail(f"{what} never appeared:\n{self.screen}")

    async def sees(self, *texts):
        await self.waits_for(lambda: all(text in self.screen for text in texts), texts)


@asynccontextmanager
async def dashboard(size=(120, 36), environment=None, focus=None):
    environment = environment or Environment()
    app = Tipwatch(Monitor(environment, environment.session_folders, focus))
    app.bell = Mock()
    # `App.run` starts tasks eagerly where Python can, and `run_test` does not.
    asyncio.get_running_loop().set_task_factory(getattr(asyncio, "eager_task_factory", None))
    async with app.run_test(size=size, notifications=True) as pilot:
        yield User(pilot)
