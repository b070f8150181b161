"""Whatever an earlier release wrote or promised keeps working."""

import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import jsonschema
import msgspec
import pytest

from tests.builder import PROGRAM, judge, not_on_windows, outline, run, run_json, write_settings
from tipwatch.core import api
from tipwatch.core.check.environment import Environment
from tipwatch.core.check.settings_file import load_settings
from tipwatch.core.rules.registry import RULES
from tipwatch.tui.cli import commands

from .conftest import SESSION_IDS, Release, shape_of

# The oldest release that pins each command line. Running a line once covers the later releases too.
EXIT_CODES = {
    command: (version, status)
    for version in reversed(SESSION_IDS)
    for command, status in Release(version).json("exits.json").items()
}


def test_every_command_keeps_its_arguments(release):
    for command, arguments in release.json("commands.json").items():
        actions = commands.parser_for(command)._actions
        now = {flag: action for action in actions for flag in action.option_strings}
        now |= {f"#{number}": action for number, action in enumerate(a for a in actions if not a.option_strings)}
        for flags, then in arguments.items():
            for flag in flags.split():
                assert now[flag].nargs == then["nargs"], (command, flag)
                assert set(then["choices"] or ()) <= set(now[flag].choices or ()), (command, flag)


@pytest.mark.parametrize("command", EXIT_CODES)
def test_exit_codes_stay(command):
    version, status = EXIT_CODES[command]
    session = Release(version).install_transcript()
    assert run(*(session if word == "SESSION" else word for word in command.split())).returncode == status


@pytest.mark.parametrize("command", ["check", "predict", "repair --dry-run", "files", "compare", "search Reply 9"])
def test_json_keeps_its_keys_and_their_types(release, session, command):
    then = release.json("output.json")[command]["json"]
    assert shape_of(then) <= shape_of(run_json(*command.split(" ", 1), session))


def test_watch_keeps_its_keys(release, session):
    with subprocess.Popen([PROGRAM, "watch", session, "--json"], stdout=subprocess.PIPE) as watch:
        first = json.loads(watch.stdout.readline())
        watch.kill()
    assert shape_of(release.json("output.json")["watch"]["json"]) <= shape_of(first)


def test_the_python_functions_give_the_same_shapes(release, session):
    output = release.json("output.json")
    assert shape_of(output["check"]["json"]["sessions"][0]) <= shape_of(api.check(session))
    assert shape_of(output["predict"]["json"]["predictions"][0]) <= shape_of(api.predict(session, client="2.1.358"))
    with pytest.raises(api.TipwatchError):
        api.check("missing.jsonl")


def test_rules_keep_their_ids(release):
    assert release.json("rules.json").keys() <= RULES.keys()


def test_every_field_of_every_journal_event_is_still_read(release):
    release.install_journal()
    written = [json.loads(line) for line in release.text("journal.ndjson").splitlines() if line]
    read = json.loads(msgspec.json.encode(Environment().journal(release.session_id).read()))
    for then, now in zip(written, read, strict=True):
        assert then.items() <= now.items()


def test_every_setting_is_still_read(release, home):
    write_settings(release.text("settings.toml"))
    written = tomllib.loads(release.text("settings.toml"))
    settings = load_settings()
    assert written.pop("folders") == ["~/more"]
    assert settings.folders == (home / "more",)
    assert written.pop("thresholds").items() <= msgspec.structs.asdict(settings.thresholds).items()
    assert written.items() <= json.loads(msgspec.json.encode(settings, enc_hook=str)).items()


@not_on_windows("these releases installed commands for sh")
def test_installed_hooks_still_run(release, session):
    installed = release.json("claude-settings.json")
    event = {"session_id": release.session_id, "transcript_path": str(session), "hook_event_name": "SessionStart"}

    def output_of(command):
        command = command.replace("/opt/tipwatch/bin/tipwatch", str(PROGRAM))
        given = json.dumps(event | {"source": "resume"})
        return subprocess.run(command, shell=True, input=given, capture_output=True, encoding="utf-8").stdout

    lost = "2 finished turns" if release.version == "0.1.0" else "4 finished turns"
    assert lost in output_of(installed["hooks"]["SessionStart"][0]["hooks"][0]["command"])
    assert "TIP JUMPED" in output_of(installed["statusLine"]["command"])


def test_installed_hooks_are_replaced_and_removed_not_doubled(release, home):
    (path := home / ".claude" / "settings.json").parent.mkdir()
    shutil.copy(release.folder / "claude-settings.json", path)
    run("install", "--yes")
    assert "/opt/tipwatch" not in path.read_text()
    assert ("--heal" in path.read_text()) == ("--heal" in release.text("claude-settings.json"))
    shutil.copy(release.folder / "claude-settings.json", path)
    run("uninstall", "--yes")
    assert json.loads(path.read_text()) == {"model": "opus"}


def test_old_and_new_exports_fit_both_schemas(release, session):
    old, new = release.json("export.json"), json.loads(run("export", session).stdout)
    current = json.loads(Path(api.__file__).with_name("report").joinpath("snapshot.schema.json").read_text("utf-8"))
    jsonschema.validate(old, current)
    jsonschema.validate(new, release.json("snapshot.schema.json"))
    assert shape_of(old) <= shape_of(new)


def test_a_skeleton_still_gives_the_findings_of_its_session(release, session):
    skeleton = shutil.copy(release.folder / "skeleton.jsonl", session.with_name("skeleton.jsonl"))
    os.utime(skeleton, (session.stat().st_mtime,) * 2)
    expected = outline(judge(session).health.findings)
    assert expected
    assert outline(judge(skeleton).health.findings) == expected
