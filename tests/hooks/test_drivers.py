"""Test the hook in attended and unattended sessions, its tracking of bad resumes by process, and automatic healing."""

import json
import subprocess
import time
from pathlib import Path

import pytest

from tests.builder import HOUR, Transcript, needs_git, run, write_settings
from tests.hooks.test_hook import answer, event, resume, told
from tipwatch.core import api
from tipwatch.core.client import folders


@pytest.fixture
def script(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")


def test_unattended_the_prompt_goes_through_unless_a_setting_stops_it(t, script):
    t.exit(t.abandon()[0])
    resume(t)
    assert "lacks 3 finished turns" in told(answer(t, "UserPromptSubmit"))
    write_settings('on_unattended_loss = "stop"')
    assert answer(t, "UserPromptSubmit")["continue"] is False


def test_unattended_a_stale_write_is_sent_back_once_and_never_asked_about(t, script):
    t.clock = time.time() - 3 * HOUR
    t.prompt("Go")
    t.tool("mcp__wiki__get_page", page_id="home")
    arguments = {"page_id": "home", "body": "all"}
    said = []
    for _ in range(2):
        t.reply(call := t.use("mcp__wiki__update_page", **arguments))
        said.append(answer(t, "PreToolUse", tool_name=call["name"], tool_input=arguments, tool_use_id=call["id"]))
        t.result(call, failed=True)
    assert said[0]["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "would be lost" in told(said[1])


def test_only_a_person_in_the_process_that_resumed_badly_is_held(t, monkeypatch):
    t.exit(t.abandon()[0])
    monkeypatch.setenv("CLAUDE_PID", "1")
    answer(t, "SessionStart", source="startup")
    monkeypatch.setenv("CLAUDE_PID", "2")
    resume(t)
    assert told(answer(t, "UserPromptSubmit", prompt="<task-notification>"))
    monkeypatch.setenv("CLAUDE_PID", "1")
    assert answer(t, "UserPromptSubmit", prompt="Go") is None
    monkeypatch.setenv("CLAUDE_PID", "2")
    assert answer(t, "UserPromptSubmit", prompt="Go")["decision"] == "block"


def test_a_fork_of_a_stale_file_is_held_and_names_the_original(t):
    t.exit(t.abandon()[0])
    t.save()
    fork = Transcript(t.folder, seed=1)
    answer(fork, "SessionStart", source="fork", context_tokens=20_490)
    assert f"tipwatch repair {t.session_id}" in answer(fork, "UserPromptSubmit")["reason"]


def test_the_hooks_record_never_makes_a_large_step_back_a_notice(t):
    early = t.turns()
    t.turns(25)
    resume(t)
    t.tip = early
    t.turns()
    assert t.loud() == {"tip-jump"}


def close(t, *flags):
    original = t.save().read_bytes()
    run("hook", *flags, stdin=event(t, "SessionEnd"))
    return t.path.read_bytes().removeprefix(original)


def newer_but_shorter_branch(t):
    shared = t.turns(2)
    t.clock += 1800
    aside = t.turns()
    t.clock -= 1500
    t.tip = shared
    t.turns(3)
    return aside


def test_a_stale_window_is_healed_only_if_that_is_on(t):
    orphan, good = t.abandon()
    t.exit(orphan)
    assert close(t) == b""
    assert json.loads(close(t, "--heal"))["leafUuid"] == good
    assert api.check(t.path)["next_resume"] == "safe"
    assert "Healed after a stale window closed. 1 turn stayed" in run("check", t.path).stdout
    assert "healed" in resume(t)["systemMessage"]
    assert "> Prompt 3" in told(answer(t, "UserPromptSubmit"))
    assert answer(t, "UserPromptSubmit") is None
    assert resume(t) is None


@pytest.mark.parametrize(
    "unclear",
    [
        lambda t: t.exit(t.abandon(turns=1)[0]),
        lambda t: t.note("last-prompt", leafUuid=t.abandon()[0], explicit=True),
        lambda t: t.note("last-prompt", leafUuid=(t.turns(), t.turns(3))[0], explicit=True),
        lambda t: (t.jump(), t.exit(t.tip)),
        lambda t: t.exit(newer_but_shorter_branch(t)),
    ],
)
def test_what_is_less_clear_or_was_chosen_is_not_healed(t, unclear):
    unclear(t)
    assert close(t, "--heal") == b""


@needs_git
def test_a_project_install_hides_no_status_line_and_leaves_no_litter():
    folders.config_root().mkdir()
    theirs = {"statusLine": {"type": "command", "command": "mine"}, "disableAllHooks": True}
    (folders.config_root() / "settings.json").write_text(json.dumps(theirs))
    subprocess.run(["git", "init", "-q", "app"], check=True)
    assert "disableAllHooks" in run("install", "--project", "app", "--yes", "--heal").stdout
    run("install", "--project", "app", "--yes")
    installed = Path("app/.claude/settings.local.json").read_text()
    assert "statusLine" not in installed
    assert "hook --heal" in installed
    assert subprocess.check_output(["git", "-C", "app", "status", "--porcelain"]) == b""
    run("uninstall", "--project", "app", "--yes")
    assert not Path("app/.claude").exists()
