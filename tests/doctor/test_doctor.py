"""The doctor finds each problem, gives its fix, changes nothing and quotes no transcript."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

from tests.builder import DAY, HOUR, PROGRAM, ROOT, run, run_json, write_settings
from tests.hooks.test_hook import answer, event
from tipwatch.core.client.folders import config_root
from tipwatch.core.doctor.diagnose import diagnose
from tipwatch.core.hooks.install import apply_edit, plan_edit
from tipwatch.core.store import debug_log, paths
from tipwatch.core.transcript import record_types


@pytest.fixture
def settings():
    """Install the hooks, as of a day ago, and return Claude Code's settings file."""
    apply_edit(plan_edit(path := config_root() / "settings.json", PROGRAM))
    os.utime(path, (time.time() - DAY,) * 2)
    return path


def change(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | values))


def problems():
    found = [each for each in diagnose(Path.cwd(), PROGRAM) if each.status != "ok"]
    assert all(each.fix for each in found)
    return {each.id: f"{each.status}: {each.message}" for each in found}


def message_of(name):
    return next(each.message for each in diagnose(Path.cwd(), PROGRAM) if each.id == name)


def test_it_exits_1_until_everything_is_fixed(t):
    t.turns()
    t.save()
    before = run("doctor")
    assert (before.returncode, before.stdout.count("Fix: Run `tipwatch install`.")) == (1, 2)
    run("install", "--yes")
    after = run("doctor", "--json")
    checks = json.loads(after.stdout)["checks"]
    assert after.returncode == 0
    assert {(tuple(each), each["status"]) for each in checks} == {(("id", "status", "message", "fix"), "ok")}


def test_it_changes_nothing_and_reveals_nothing(t, settings, home):
    t.prompt("PRIVATE prompt")
    t.note("PRIVATE words as a type")
    t.note("custom-title", customTitle="PRIVATE title")
    t.save()
    t.register()

    def files():
        return {path: path.stat().st_mtime_ns for path in home.rglob("*")}

    before = files()
    printed = json.dumps(run_json("doctor"))
    assert files() == before
    assert "PRIVATE" not in printed
    assert json.dumps(str(home))[1:-1] not in printed
    assert "1 not shown" in printed


def test_hooks_that_cannot_run_are_errors(settings, tmp_path):
    assert problems() == {}
    change(settings, disableAllHooks=True)
    assert problems()["hooks"].startswith("error")
    assert "disableAllHooks" in problems()["status-line"]
    change(settings, disableAllHooks=False)
    apply_edit(plan_edit(settings, tmp_path / "moved away" / PROGRAM.name))
    assert "is missing" in problems()["hooks"]
    settings.write_text("{,}")
    assert problems()["client-settings"].startswith("error")


def test_hooks_of_another_release_or_copy_are_not_current(settings, tmp_path):
    hooks = json.loads(settings.read_text("utf-8"))["hooks"]
    del hooks["SessionEnd"]
    change(settings, hooks=hooks)
    assert "out of date" in problems()["hooks"]
    apply_edit(plan_edit(settings, Path(shutil.copy(PROGRAM, tmp_path))))
    assert "another copy" in problems()["hooks"]


def test_a_status_line_of_the_users_own_is_no_problem(settings):
    change(settings, statusLine={"type": "command", "command": "starship"})
    assert problems() == {}
    assert "statusline --segment" in message_of("status-line")


def test_a_session_in_which_nothing_ran_is_noticed(t, settings):
    t.clock = time.time() - HOUR
    t.turns()
    t.save()
    assert problems().keys() == {"hooks", "status-line"}
    answer(t, "SessionStart", source="startup")
    run("statusline", stdin=event(t, "Status"))
    assert problems() == {}
    paths.last_run("hook").unlink()  # as after an upgrade from a release that did not record it
    assert problems() == {}


def test_a_program_that_leaves_out_the_hooks_is_no_problem(t, settings):
    t.clock = time.time() - HOUR
    t.prompt("Go", entrypoint="sdk-py")
    t.save()
    assert problems() == {}


def test_a_prompt_that_skips_the_full_check_counts_as_a_run(t, settings):
    answer(t, "SessionStart", source="startup")
    os.utime(paths.last_run("hook"), (1e9, 1e9))
    assert "Last ran on 9 Sep" in message_of("hooks")
    answer(t, "UserPromptSubmit", prompt="Go")
    assert paths.last_run("hook").stat().st_mtime > time.time() - HOUR


def test_what_a_newer_client_writes_is_named(t, settings):
    t.version = "2.9.1"
    t.turns()
    t.note("handed-over")
    t.save(b'{"type":"half a li')
    change(t.register(), lastHeartbeat=1)
    found = problems()
    assert "2.9.1 are unverified" in found["client-versions"]
    assert found["record-types"].endswith(": handed-over.")
    assert found["process-fields"].endswith(": lastHeartbeat.")


def test_every_type_listed_as_read_is_read():
    files = [path for path in (ROOT / "core/transcript").glob("*.py") if path.name != "record_types.py"]
    source = "".join(path.read_text("utf-8") for path in (*files, *(ROOT / "core/recovery").glob("*.py")))
    by_prefix = {"file-history-delta": "file-history"}
    assert [name for name in record_types.READ if f'"{by_prefix.get(name, name)}"' not in source] == []


def test_only_recent_errors_count(settings):
    paths.hook_log().parent.mkdir(parents=True)
    paths.hook_log().write_text("2020-01-01T00:00:00Z hook: long ago\n")
    assert problems() == {}
    try:
        {}["PRIVATE"]
    except KeyError as error:
        debug_log.log_failure("hook", error, paths.hook_log())
    assert "1 error was logged" in problems()["logs"]
    assert "KeyError" in problems()["logs"]
    assert "PRIVATE" not in problems()["logs"]


def test_sessions_near_the_cleanup_are_a_warning(t, settings):
    t.turns()
    t.save(age=28 * DAY)
    assert "30 days" in problems()["cleanup"]
    change(settings, cleanupPeriodDays=365)
    assert problems() == {}


def test_bad_settings_and_folders_do_not_stop_it(settings):
    write_settings('theme = "pink"')
    paths.journals().parent.mkdir(parents=True, exist_ok=True)
    paths.journals().touch()
    found = problems()
    assert found.keys() == {"settings", "storage"}
    assert "theme is 'pink'" in found["settings"]


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ('[thresholds]\ntheme = "light"', "move theme above the first [section]"),
        ("jump_turns = 5", "move jump_turns under [thresholds]"),
        ("theme = light\n", ": theme = light"),
    ],
)
def test_a_mistake_in_the_settings_is_explained_and_leaves_no_warning_once_corrected(t, settings, text, hint):
    t.turns()
    write_settings(text)
    event = {"session_id": t.session_id, "transcript_path": str(t.save()), "hook_event_name": "SessionStart"}
    assert "tipwatch doctor" in run("hook", stdin=json.dumps(event | {"source": "resume"})).stdout
    assert hint in problems()["settings"]
    write_settings("")
    assert problems().keys().isdisjoint(["settings", "logs"])
