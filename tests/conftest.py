import os
import signal
import subprocess
import sys
import tempfile
import time

import psutil
import pytest
from hypothesis import settings

from tests.builder import Transcript
from tipwatch.core.store import paths

INHERITED = ("XDG_", "CLAUDE_", "NO_COLOR", "FORCE_COLOR", "TMUX", "MSYSTEM", "PROMPT")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def bytecode(tmp_path_factory):
    """Share one bytecode cache among the subprocesses that tests start.

    Without it, PYTHONDONTWRITEBYTECODE would double the time of each start.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("bytecode")))
        yield


@pytest.fixture(autouse=True, scope="session")
def child_processes():
    """Let child processes be interrupted, and fail the run if one outlives it."""
    # A background job ignores SIGINT, and its children would inherit that. They do not inherit a handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    children = [child for child in psutil.Process().children(recursive=True) if not _is_multiprocessing_helper(child)]
    _, running = psutil.wait_procs(children, timeout=10)
    assert [child.cmdline() for child in running] == []


def _is_multiprocessing_helper(process):
    """Return whether this is the resource tracker or the fork server, each of which ends with its parent."""
    try:
        return process.ppid() == os.getpid() and "from multiprocessing." in " ".join(process.cmdline())
    except psutil.Error:
        return False


@pytest.fixture
def other_pid():
    """Return the id of a running process that is unrelated to tipwatch."""
    # It ends when its input is closed. On Windows, killing it would end only the virtual environment's launcher.
    with subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as process:
        yield process.pid


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Isolate every test from the real home folder, config folder, settings and cache."""
    (home := tmp_path / "home").mkdir()
    for name in [name for name in os.environ if name.startswith(INHERITED)]:
        monkeypatch.delenv(name)
    (home / "temp").mkdir()
    places = {
        "HOME": home,
        "USERPROFILE": home,
        "LOCALAPPDATA": home / "AppData",
        "WIN_PD_OVERRIDE_LOCAL_APPDATA": home / "AppData",  # On Windows, platformdirs honours only this variable.
        "CLAUDE_CONFIG_DIR": home / ".claude",
        "CLAUDE_CODE_MANAGED_SETTINGS_PATH": home / "managed",
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), home / "temp"),
    }
    for name, place in places.items():
        monkeypatch.setenv(name, str(place))
    monkeypatch.setattr(tempfile, "tempdir", str(home / "temp"))
    own_files = (paths.settings_file(), paths.journals(), paths.cache(), paths.debug_log())
    assert all(path.is_relative_to(home) for path in own_files), "this platformdirs cannot be redirected"
    monkeypatch.setenv("TZ", "UTC")
    if hasattr(time, "tzset"):
        time.tzset()
    monkeypatch.chdir(tmp_path)
    return home


@pytest.fixture
def t(tmp_path):
    """Return an empty session that belongs to the current project."""
    return Transcript(tmp_path)
