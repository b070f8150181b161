import json
import time

import pytest

from tests.builder import Transcript


def states(t):
    return [(finding.evidence["loop"], finding.active) for finding in t.found("runaway")]


def fail(t, command="make worker", output="No rule to make target"):
    t.shell(command, output, failed=True)


def test_two_calls_that_alternate_are_one_loop(t):
    t.prompt("Fix it")
    for _ in range(8):
        fail(t)
        t.read("Makefile")
    (finding,) = t.found("runaway")
    assert (finding.active, finding.evidence["repeats"], finding.evidence["requests"]) == (True, 16, 15)
    assert "15 requests and 325k tokens" in finding.message


HARMLESS = {
    "a rerun after an edit": lambda t, n: (t.write("a.py", str(n)), fail(t)),
    "a rerun after a shell edit": lambda t, n: (t.shell(f"sed -i s/{n}/x/ a.py"), fail(t)),
    "a result that changes": lambda t, n: fail(t, output=f"{n} failed"),
    "polling with a sleep": lambda t, n: fail(t, "sleep 5; curl localhost:80"),
    "polling a status": lambda t, n: t.shell("gh run view 7", "in_progress"),
    "polling a task": lambda t, n: t.tool("TaskOutput", "nothing yet", task_id="b1"),
    "reading a file in parts": lambda t, n: t.tool("Read", "text", file_path="/a.py", offset=n),
    "pressing a key": lambda t, n: t.tool("mcp__browser__press_key", key="Down"),
    "being asked each time": lambda t, n: (t.prompt("Again"), fail(t)),
}


@pytest.mark.parametrize("step", HARMLESS.values(), ids=HARMLESS)
def test_repeating_for_a_reason_is_no_loop(t, step):
    t.prompt("Go")
    for number in range(12):
        step(t, number)
    assert states(t) == []


ENDINGS = {
    "a prompt": lambda t: t.prompt("Stop that"),
    "an interruption": lambda t: t.prompt("[Request interrupted by user]"),
    "the end of the turn": lambda t: t.link("system", subtype="turn_duration"),
    "an exit": lambda t: t.exit(t.tip),
    "other work": lambda t: [t.write(f"{number}.py", "") for number in range(4)],
}


@pytest.mark.parametrize("end", ENDINGS.values(), ids=ENDINGS)
@pytest.mark.parametrize("kind", ["calls", "stop hook"])
def test_a_loop_clears_when_it_ends(t, kind, end):
    t.prompt("Go")
    for _ in range(5):
        if kind == "calls":
            fail(t)
        else:
            t.reply("It is done.")
            t.prompt("Stop hook feedback:\nnot yet", isMeta=True)
    assert states(t) == [(kind, True)]
    end(t)
    assert states(t) == [(kind, False)]


def test_a_stop_hook_that_leads_to_edits_is_no_loop(t):
    t.prompt("Go")
    for number in range(9):
        t.write("a.py", str(number))
        t.prompt("Stop hook feedback:\ntests fail", isMeta=True)
    assert states(t) == []


@pytest.mark.parametrize(
    ("is_cold", "silence", "expected"), [(True, 0, [("timer", True)]), (True, 9000, [("timer", False)]), (False, 0, [])]
)
def test_a_timer_counts_only_on_a_cold_cache(t, is_cold, silence, expected):
    t.turns()
    for _ in range(20):
        t.clock += 900 if is_cold else 60
        t.cached *= not is_cold
        t.prompt('<scheduled-task name="inbox">Check the inbox</scheduled-task>')
        t.reply("Nothing new.")
    t.move_to(time.time() - silence)
    assert states(t) == expected


@pytest.mark.parametrize(("depth", "status", "expected"), [(2, "busy", [True]), (2, "idle", [False]), (1, "busy", [])])
def test_only_subagents_of_subagents_count(t, depth, status, expected):
    t.clock = time.time() - 200
    t.turns()
    for number in range(20):
        (agent := t.subagent(f"a{number}")).turns()
        agent.save().with_suffix(".meta.json").write_text(json.dumps({"spawnDepth": depth}))
    t.register(status=status)
    assert [active for _, active in states(t)] == expected


@pytest.mark.parametrize(("size", "expected"), [(400_000, ["warning"]), (100_000, [])])
def test_scattered_cache_misses_warn_once_they_are_costly(t, size, expected):
    t.tokens, t.model = size, "claude-opus-5-6"
    t.prompt("Go")
    for number in range(70):
        t.cached *= number % 20 != 19
        t.shell(f"ls {number}")
    assert [finding.level for finding in t.found("cache-churn") if finding.active] == expected


def edited(t, name="menu.py", age=300, *, failed=False):
    t.clock = time.time() - age
    t.prompt("Edit it")
    t.tool("Edit", failed=failed, file_path=f"{t.folder}/{name}", old_string="1", new_string="2")
    t.save(age=60)
    return t


def test_a_shared_file_is_reported_in_both_sessions_and_for_a_subagent(t):
    other = Transcript(t.folder, seed=1)
    edited(other, "cart.py").register()
    edited(other.subagent())
    edited(t).register()
    found = [session.found("shared-file")[0].evidence for session in (t, other)]
    assert [(each["path"], each["other_session"]) for each in found] == [
        ("menu.py", other.session_id),
        ("menu.py", t.session_id),
    ]


@pytest.mark.parametrize("reason", ["closed", "long ago", "refused", "a fork"])
def test_a_file_is_not_shared_without_two_recent_edits_by_open_sessions(t, reason):
    edited(t).register()
    other = t.copy("fork") if reason == "a fork" else Transcript(t.folder, seed=1)
    if reason != "a fork":
        edited(other, age=2000 if reason == "long ago" else 300, failed=reason == "refused")
    other.save(age=60)
    if reason != "closed":
        other.register()
    assert t.found("shared-file") == []
