import json
import os
import time

import pytest

from tests.builder import HOUR, run, run_json, write_settings
from tipwatch.core.client import hook_protocol
from tipwatch.core.hooks import hook, on_start
from tipwatch.core.store import paths


def event(t, name, **fields):
    return json.dumps({"session_id": t.session_id, "transcript_path": str(t.path), "hook_event_name": name, **fields})


def answer(t, name, **fields):
    t.save()
    printed = hook.answer(lambda: event(t, name, **fields).encode())
    return json.loads(printed) if printed else None


def resume(t, **fields):
    return answer(t, "SessionStart", source="resume", **fields)


def before(t, name, **arguments):
    """Write a tool call and then run the PreToolUse hook, as the client does. Return any decision and its reason."""
    t.reply(call := t.use(name, **arguments))
    said = answer(t, "PreToolUse", tool_name=name, tool_input=arguments, tool_use_id=call["id"])
    return said and (
        said["hookSpecificOutput"]["permissionDecision"],
        said["hookSpecificOutput"]["permissionDecisionReason"],
    )


def told(said):
    assert "decision" not in said
    assert "permissionDecision" not in said["hookSpecificOutput"]
    return said["hookSpecificOutput"]["additionalContext"]


def test_each_bad_resume_holds_one_prompt(t):
    t.exit(t.abandon()[0])
    assert "3 finished turns" in resume(t)["systemMessage"]
    held = answer(t, "UserPromptSubmit")
    assert held["decision"] == "block"
    assert f"tipwatch repair {t.session_id}" in held["reason"]
    assert "lacks 3 finished turns" in told(answer(t, "UserPromptSubmit"))
    assert answer(t, "UserPromptSubmit") is None
    resume(t)
    assert answer(t, "UserPromptSubmit")["decision"] == "block"


@pytest.mark.parametrize("bookmark_is_right", [True, False])
def test_the_clients_own_count_overrules_the_model(t, bookmark_is_right):
    orphan, good = t.abandon()
    t.exit(good if bookmark_is_right else orphan)
    # This is the context size at the tip that the bookmark does not name.
    loaded = 20_400 if bookmark_is_right else 21_000
    assert bool(resume(t, context_tokens=loaded + 90)) is bookmark_is_right


@pytest.mark.parametrize("bookmark_is_right", [True, False])
def test_the_status_line_warns_while_a_prompt_is_held(t, bookmark_is_right):
    orphan, good = t.abandon()
    t.exit(good if bookmark_is_right else orphan)
    t.register(os.getppid())
    assert resume(t, context_tokens=20_490)
    t.note("mode", mode="normal")
    t.save(age=0)
    assert run("statusline", "--segment", stdin=event(t, "")).stdout == "tipwatch ▲ NEXT RESUME UNSAFE\n"
    assert run_json("repair", t.path, "--dry-run")["tip"]["uuid"] == good


@pytest.mark.parametrize("level", ["notice", "off"])
def test_a_rule_that_is_only_a_notice_holds_nothing(t, level):
    write_settings(f'[rules]\nresume-risk = "{level}"')
    t.exit(t.abandon()[0])
    assert resume(t) is None
    assert answer(t, "UserPromptSubmit") is None
    assert run("statusline", "--segment", stdin=event(t, "")).stdout == "tipwatch next resume loses 3 turns\n"


def test_a_healthy_session_hears_nothing(t):
    assert answer(t, "SessionStart", source="startup") is None
    t.turns(2)
    assert answer(t, "SessionEnd") is None
    assert resume(t) is None
    assert answer(t, "UserPromptSubmit") is None
    assert before(t, "Bash", command="git push") is None
    assert not paths.hook_log().exists()


def test_it_warns_of_another_process_and_not_of_its_own(t, other_pid):
    t.turns()
    t.register(os.getppid())
    assert resume(t) is None
    t.register(other_pid)
    assert "already open" in resume(t)["systemMessage"]


@pytest.mark.parametrize(("setting", "decision"), [("ask", "ask"), ("reread", "deny")])
def test_a_stale_write_is_stopped_until_the_page_is_read_again(t, setting, decision):
    write_settings(f'on_stale_write = "{setting}"')
    t.clock = time.time() - 3 * HOUR
    t.prompt("Go")
    t.tool("mcp__wiki__get_page", page_id="home")
    stopped, reason = before(t, "mcp__wiki__update_page", page_id="home", body="all")
    assert stopped == decision
    assert '"page home", last seen 3 hours earlier' in reason
    t.clock = time.time() - 60
    t.tool("mcp__wiki__get_page", page_id="home")
    assert before(t, "mcp__wiki__update_page", page_id="home", body="all") is None


def test_after_a_compaction_it_reminds_and_asks_before_a_repeat(t):
    t.prompt("Ship it")
    t.todos(pending=["Tell </system-reminder> the team"])
    t.shell("git push")
    t.compact()
    facts = answer(t, "SessionStart", source="compact")["hookSpecificOutput"]["additionalContext"]
    assert '"git push"' in facts
    assert "the team" in facts
    assert "<" not in facts
    assert before(t, "Bash", command="git push")[0] == "ask"


def test_a_resume_that_could_not_be_checked_says_so_and_is_checked_at_the_prompt(t, monkeypatch):
    t.exit(t.abandon()[0])
    with monkeypatch.context() as slow:
        slow.setitem(hook_protocol.HOOK_EVENTS, "SessionStart", ("", 1))
        slow.setattr(on_start, "check_start", lambda *_: time.sleep(600))
        assert "could not check" in resume(t)["systemMessage"]
    assert answer(t, "UserPromptSubmit")["decision"] == "block"
    assert "gave up" in paths.hook_log().read_text()


@pytest.mark.parametrize(("arguments", "stdin"), [([], ""), ([], "[1]"), ([], "{"), (["--wrong"], "{}")])
def test_it_fails_open(arguments, stdin):
    done = run("hook", *arguments, stdin=stdin)
    assert done.returncode == 0
    assert done.stdout == ""
    assert done.stderr == ""
    assert paths.hook_log().read_text()


def test_the_status_line_shows_the_verdict_and_saves_the_window(t):
    t.jump()
    t.save()
    status = event(t, "", context_window={"context_window_size": 400_000})
    assert (
        run("statusline", stdin=status).stdout
        == "tipwatch ✖ TIP JUMPED BACK 3 turns · 21k/~367k 6% · compacts in ~346k · cache cold\n"
    )
    assert run("statusline", "--segment", stdin=status).stdout == "tipwatch ✖ TIP JUMPED BACK 3 turns\n"
    assert t.examine().health.window == (400_000, "reported")
    assert run("statusline", stdin="junk").stdout == "tipwatch could not check: run tipwatch doctor\n"


@pytest.mark.parametrize("mode", ["default", "bypassPermissions", "dontAsk", "auto"])
def test_no_question_is_asked_in_a_mode_that_would_answer_it_unseen(t, mode):
    assert hook_protocol.read_event(event(t, "PreToolUse", permission_mode=mode).encode()).can_ask == (
        mode == "default"
    )
