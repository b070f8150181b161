"""Opens the dashboard on made-up sessions in a temporary folder. It begins as an ordinary day, and
one of them goes wrong within twenty seconds. Your own sessions and settings are not touched.

examples:
  tipwatch demo    at the alarm, press Enter to inspect it and r to repair it
"""

import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tipwatch.core.demo.stage import Demo
from tipwatch.core.monitor.monitor import Monitor

from .monitoring import require_terminal


def configure(parser: ArgumentParser) -> None:
    pass


def run(options: Namespace) -> int:
    require_terminal()
    from tipwatch.tui.app import Tipwatch

    with tempfile.TemporaryDirectory(prefix="tipwatch-demo-", ignore_cleanup_errors=True) as root:
        demo = Demo(Path(root))
        environment = demo.environment()
        app = Tipwatch(Monitor(environment, environment.session_folders), demo.scenes())
        app.run()
    return app.return_code or 0
