"""One client version, one empty home and one mock API. The client is a black box: files in, requests out."""

import os
import subprocess
import time

from tests.lab import clients, sandbox
from tests.lab.api import MockApi


class Lab:
    def __init__(self, version, responder):
        sandbox.empty_home()
        self.version = version
        self.client = clients.command(version)
        self.api = MockApi(responder)
        self.env = sandbox.environment(self.api.url)
        setup = os.environ.get("LAB_SETUP")
        if setup and (status := subprocess.call(setup, shell=True, cwd=sandbox.PROJECT, env=self.env)):
            raise SystemExit(f"LAB_SETUP exited with {status}: {setup}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        time.sleep(float(os.environ.get("LAB_HOLD", 0)))
        self.api.close()

    def run(self, *command, timeout=120, cwd=sandbox.PROJECT, **env):
        """Run a command as the lab's user would, in the project folder."""
        return subprocess.run(
            command,
            cwd=cwd,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
