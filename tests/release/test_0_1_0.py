"""What release 0.1.0 wrote and promised keeps working. The files in 0.1.0/ are its own output: never edit them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from tests.builder import PROGRAM, judge, not_on_windows, outline, run, run_json, write_settings
from tipwatch.core import api
from tipwatch.core.check.settings_file import load_settings
from tipwatch.core.rules.registry import RULES
from tipwatch.tui.cli import commands

RELEASED = Path(__file__).with_name("0.1.0")
SESSION_ID = "5bc8fbbc-bde5-4099-8164-d8399f767c45"


def stored(name):
    return json.loads((RELEASED / name).read_text("utf-8"))


@pytest.fixture
def session(home):
    (folder := home / ".claude" / "projects" / "-home-dev-app").mkdir(parents=True)
    path = Path(shutil.copy(RELEASED / "session.jsonl", folder / f"{SESSION_ID}.jsonl"))
    os.utime(path, (1_772_400_000,) * 2)
    return path


@pytest.fixture
def journal(home):
    state = {"win32": "AppData", "darwin": "Library/Application Support"}.get(sys.platform, ".local/state")
    (folder := home / state / "tipwatch" / "sessions").mkdir(parents=True)
    return Path(shutil.copy(RELEASED / "journal.ndjson", folder / f"{SESSION_ID}.ndjson"))


def shape_of(value, path=""):
    """Each key's path, with the type of its value."""
    if isinstance(value, dict):
        return {pair for key, item in value.items() for pair in shape_of(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {pair for item in value for pair in shape_of(item, f"{path}[]")}
    return {(path, type(value).__name__)}


@pytest.mark.parametrize(("command", "arguments"), stored("commands.json").items())
def test_every_command_keeps_its_arguments(command, arguments):
    actions = commands.parser_for(command)._actions
    now = {flag: action for action in actions for flag in action.option_strings}
    now |= {f"#{number}": action for number, action in enumerate(a for a in actions if not a.option_strings)}
    for flags, then in arguments.items():
        for flag in flags.split():
            assert now[flag].nargs == then["nargs"], flag
            assert set(then["choices"] or ()) <= set(now[flag].choices or ()), flag


@pytest.mark.parametrize(("command", "status"), stored("exits.json").items())
def test_exit_codes_stay(session, command, status):
    assert run(*(session if word == "SESSION" else word for word in command.split())).returncode == status


@pytest.mark.parametrize("command", ["check", "predict", "repair --dry-run", "files", "compare", "search Reply 9"])
def test_json_keeps_its_keys_and_their_types(session, command):
    then = stored("output.json")[command]["json"]
    assert shape_of(then) <= shape_of(run_json(*command.split(" ", 1), session))


def test_watch_keeps_its_keys(session):
    with subprocess.Popen([PROGRAM, "watch", session, "--json"], stdout=subprocess.PIPE) as watch:
        first = json.loads(watch.stdout.readline())
        watch.kill()
    assert shape_of(stored("output.json")["watch"]["json"]) <= shape_of(first)


def test_the_python_functions_give_the_same_shapes(session):
    output = stored("output.json")
    assert shape_of(output["check"]["json"]["sessions"][0]) <= shape_of(api.check(session))
    assert shape_of(output["predict"]["json"]["predictions"][0]) <= shape_of(api.predict(session, client="2.1.358"))
    with pytest.raises(api.TipwatchError):
        api.check("missing.jsonl")


def test_rules_keep_their_ids():
    assert stored("rules.json").keys() <= RULES.keys()


def test_a_journal_keeps_its_acknowledgements_window_and_hold(session, journal):
    for _ in range(2):  # the first run may migrate it
        checked = api.check(session)
        acknowledged = {finding["rule"] for finding in checked["findings"] if finding["acknowledged"]}
        assert acknowledged == {"stale-write", "damaged-line", "tip-jump", "resume-risk"}
        assert (checked["verdict"], checked["context"]["window"]) == ("ok", 400_000)
    prompt = {"session_id": SESSION_ID, "transcript_path": str(session), "hook_event_name": "UserPromptSubmit"}
    assert run("hook", stdin=json.dumps(prompt)).stdout == ""
    assert journal.read_bytes().startswith((RELEASED / "journal.ndjson").read_bytes())


def test_every_setting_is_still_read(home):
    write_settings((RELEASED / "settings.toml").read_text("utf-8"))
    settings = load_settings()
    assert (settings.window, settings.folders) == (500_000, (home / "more",))
    assert (settings.notify, settings.theme, settings.on_stale_write) == ("desktop", "light", "reread")
    assert settings.rules == {"snapshot-burst": "off", "stale-write": "alarm"}
    thresholds = (RELEASED / "settings.toml").read_text("utf-8").partition("[thresholds]")[2]
    for name, value in (line.split(" = ") for line in thresholds.strip().splitlines()):
        assert getattr(settings.thresholds, name) == int(value)


@not_on_windows("release 0.1 installed commands for sh")
def test_installed_hooks_still_run(session):
    installed = stored("claude-settings.json")
    event = {"session_id": SESSION_ID, "transcript_path": str(session), "hook_event_name": "SessionStart"}

    def output_of(command):
        command = command.replace("/opt/tipwatch/bin/tipwatch", str(PROGRAM))
        given = json.dumps(event | {"source": "resume"})
        return subprocess.run(command, shell=True, input=given, capture_output=True, encoding="utf-8").stdout

    assert "2 finished turns" in output_of(installed["hooks"]["SessionStart"][0]["hooks"][0]["command"])
    assert "TIP JUMPED" in output_of(installed["statusLine"]["command"])


def test_installed_hooks_are_replaced_and_removed_not_doubled(home):
    (path := home / ".claude" / "settings.json").parent.mkdir()
    shutil.copy(RELEASED / "claude-settings.json", path)
    run("install", "--yes")
    assert "/opt/tipwatch" not in path.read_text()
    shutil.copy(RELEASED / "claude-settings.json", path)
    run("uninstall", "--yes")
    assert json.loads(path.read_text()) == {"model": "opus"}


def test_old_and_new_exports_fit_both_schemas(session):
    old, new = stored("export.json"), json.loads(run("export", session).stdout)
    current = json.loads(Path(api.__file__).with_name("report").joinpath("snapshot.schema.json").read_text("utf-8"))
    jsonschema.validate(old, current)
    jsonschema.validate(new, stored("snapshot.schema.json"))
    assert shape_of(old) <= shape_of(new)


def test_a_skeleton_still_gives_the_findings_of_its_session(session):
    skeleton = shutil.copy(RELEASED / "skeleton.jsonl", session.with_name("skeleton.jsonl"))
    os.utime(skeleton, (session.stat().st_mtime,) * 2)
    assert outline(judge(skeleton)[0].findings) == outline(judge(session)[0].findings) != []
