import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builder import DAY, HOUR, Transcript, run, run_json
from tipwatch.core.reader.checkpoint import FileStamp
from tipwatch.core.usage import account_cache
from tipwatch.core.usage.collect import collect_spending
from tipwatch.core.usage.summary import UsageReport

FIELDS = ("requests", "input", "output", "cache_write", "cache_read")


def report_on(*sessions, since=0.0):
    errors = []
    spending = collect_spending([session.save(age=0) for session in sessions], since, errors.append)
    assert errors == []
    return UsageReport(spending, since)


def causes(*sessions):
    return {row.key: row.amount for row in report_on(*sessions).causes}


def set_usage(t, **usage):
    t.records[-1]["message"] = t.records[-1]["message"] | {"usage": usage}


@pytest.mark.parametrize(
    ("clock", "model", "extra", "usd"),
    [
        (1_772_366_400, "claude-opus-4-6", {}, 10 + 37.5 + 1 + 12.5),  # Then, a context over 200k cost more.
        (1_780_000_000, "us.anthropic.claude-opus-4-6-v1:0", {}, 5 + 25 + 0.5 + 6.25),
        (1_780_000_000, "anthropic/claude-opus-4.6", {"cache_creation": {"ephemeral_1h_input_tokens": 1}}, 40.5),
        (1_790_000_000, "claude-opus-4-8", {"speed": "fast"}, 10 + 50 + 1 + 12.5),
    ],
)
def test_dollars_are_the_list_price_of_that_day_tier_and_cache_lifetime(t, clock, model, extra, usd):
    t.clock, t.model = clock, model
    t.turns()
    keys = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    set_usage(t, **dict.fromkeys(keys, 10**6), **extra)
    assert report_on(t).total.usd == pytest.approx(usd)


def test_an_unknown_model_has_tokens_and_no_price(t):
    t.turns()
    t.model = "acme-large"
    t.turns()
    t.save()
    answer = run_json("usage", "--since", "all", "--by", "model")
    assert {row["key"]: (row["usd"] is None, row["output"]) for row in answer["rows"]} == {
        "claude-opus-4-6": (False, 90),
        "acme-large": (True, 90),
    }
    assert (answer["total"]["partial"], answer["total"]["usd"] > 0, answer["limits"]) == (True, True, None)
    text = " ".join(run("usage", "--since", "all").stdout.split())
    assert "partial: no price is known for acme-large" in text
    assert "list prices" in text
    assert "other machines" in text


def test_a_fork_and_a_repair_change_no_total(t):
    t.jump(turns=25)
    (agent := t.subagent()).turns(2)
    agent.save()
    t.save()
    before = run_json("usage", "--since", "all")
    assert before["total"]["requests"] == 31
    t.copy("fork", forkedFrom={"sessionId": t.session_id}).save(age=DAY)
    assert run_json("repair", t.session_id)["path"]
    after = run_json("usage", "--since", "all")
    assert after["total"] == before["total"]
    assert [row["key"] for row in after["rows"]] == [t.session_id]


def test_a_subagents_request_counts_once_with_its_final_output(t):
    t.turns()
    (agent := t.subagent()).turns()
    message = agent.records[-1]["message"]
    first_line = message | {"usage": message["usage"] | {"output_tokens": 1}}
    for _ in range(2):
        t.link("progress", data={"type": "agent_progress", "message": {"message": first_line}})
    assert (causes(t)["subagents"].requests, causes(t)["subagents"].output) == (1, 1)
    agent.save()
    assert (causes(t)["subagents"].requests, causes(t)["subagents"].output) == (1, 90)


def test_an_advisor_is_billed_on_its_own_model(t):
    t.turns()
    steps = [{"type": "message", "input_tokens": size, "output_tokens": 5} for size in (100, 110)]
    steps.insert(1, {"type": "advisor_message", "model": "claude-fable-5", "input_tokens": 900, "output_tokens": 70})
    set_usage(t, input_tokens=210, output_tokens=10, iterations=steps)
    assert {row.key: (row.amount.input, row.amount.output) for row in report_on(t).rows("model")} == {
        "claude-opus-4-6": (210, 10),
        "claude-fable-5": (900, 70),
    }


def test_sessions_behind_a_relay_with_one_id_are_all_counted(t):
    sessions = [Transcript(t.folder, seed=seed, clock=t.clock + seed) for seed in (1, 2)]
    for session in sessions:
        session.turns(3)
        for record in session.records[1::2]:
            record["message"]["id"] = "relay"
    assert report_on(*sessions).total.requests == 6


def test_each_cause_gets_its_own_tokens(t):
    t.turns()
    t.tokens = 100_000
    t.turns()
    t.clock += HOUR
    t.cached = 0
    t.turns()
    t.cached = 0
    t.turns()
    t.compact(after=30_000)
    t.turns()
    found = causes(t)
    assert {cause: amount.cache_write for cause, amount in found.items() if cause not in ("setup", "conversation")} == {
        "cache-expired": 100_000,
        "cache-missed": 100_200,
        "compaction": 30_000,
    }
    assert 39_000 < found["setup"].tokens <= 40_000  # It is written once and read once, apart from the rewrites.


def test_the_wrong_branch_and_a_loop_are_charged_and_a_rewind_is_not(t):
    t.jump(turns=25)
    t.turns(2)
    assert causes(t)["lost-branch"].requests == 3
    other = Transcript(t.folder, seed=1)
    start = other.turns(2)
    other.turns(2)
    other.tip = start
    other.prompt("Build it")
    for _ in range(7):
        other.shell("make", failed=True)
    assert "lost-branch" not in causes(other)
    assert causes(other)["runaway"].requests == 6


def test_the_conclusion_names_the_largest_cause_and_the_waste(t):
    t.turns()
    t.clock += HOUR
    t.cached = 0
    t.turns()
    (agent := t.subagent()).tokens = 120_000
    agent.turns()
    agent.save()
    (other := Transcript(t.folder, seed=1)).turns()
    report = report_on(t, other)
    assert report.conclusion("this window") == (
        "Most of this window went to subagents in one session; 11% was cache rewrites after pauses."
    )
    assert (report.causes[0].place.path, report.causes[0].place.line) == (agent.path, 2)


STEPS = {
    "turn": lambda t: t.turns(),
    "pause": lambda t: setattr(t, "clock", t.clock + HOUR),
    "miss": lambda t: setattr(t, "cached", 0),
    "compact": lambda t: t.compact(),
    "jump": lambda t: t.jump(),
    "loop": lambda t: [t.shell("make", failed=True) for _ in range(6)],
}


@given(st.lists(st.sampled_from(list(STEPS)), max_size=12), st.integers(0, 4000))
def test_causes_and_rows_add_up_to_what_the_file_records(tmp_path_factory, steps, skipped):
    t = Transcript(tmp_path_factory.mktemp("project"))
    since = t.clock + skipped
    t.turns()
    for step in steps:
        STEPS[step](t)
    start = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(since))
    usages = [
        each["message"]["usage"] for each in t.records if each["type"] == "assistant" and each["timestamp"] >= start
    ]
    keys = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    expected = [len(usages), *(sum(usage[key] for usage in usages) for key in keys)]
    report = report_on(t, since=since)
    for rows in (report.causes, report.rows("day"), report.rows("session")):
        assert [sum(getattr(row.amount, field) for row in rows) for field in FIELDS] == expected
        assert all(getattr(row.amount, field) >= 0 for row in rows for field in FIELDS)
        assert sum(row.share for row in rows) == pytest.approx(int(bool(usages)))


def test_an_append_is_seen_and_an_unreadable_file_is_reported(t):
    t.turns()
    assert report_on(t).total.requests == 1
    t.turns()
    t.save()
    (t.path.parent / "other.jsonl").write_text(json.dumps({"a": 1}) + "\n")
    done = run("usage", "--since", "all", "--json")
    assert (done.returncode, json.loads(done.stdout)["total"]["requests"]) == (2, 2)
    assert "other.jsonl: not a Claude Code transcript" in done.stderr


def test_no_sessions_is_no_error():
    assert run("usage").stdout.startswith("No usage is recorded for this week.")


def test_the_cache_of_a_folder_follows_appends_and_keeps_the_other_sessions(t, monkeypatch):
    other = Transcript(t.folder, seed=1)
    for each in (t, other):
        each.turns(2)
        each.save()
    assert run_json("usage", "--since", "all")["total"]["requests"] == 4
    t.turns()
    assert run_json("usage", t.save(), "--since", "all")["total"]["requests"] == 3
    monkeypatch.setattr(account_cache, "map_files", None)  # Nothing is read again.
    stamps = {each.path: FileStamp.of(each.path.stat()) for each in (t, other)}
    accounts, _ = account_cache.read_accounts(stamps, print, saving=True, parallel=False)
    assert [len(account.request_keys) for account in accounts.values()] == [3, 2]


def test_a_burst_of_subagents_is_a_runaway_also_in_a_period_that_holds_only_its_end(t):
    t.clock = time.time() - 7200
    t.turns()
    t.save()
    for number in range(30):
        t.clock += 120
        agent = t.subagent(f"a{number}")
        agent.turns()
        agent.save(age=time.time() - agent.clock)
        agent.path.with_suffix(".meta.json").write_text('{"spawnDepth": 2}')
    since = time.strftime("%Y-%m-%dT%H:%M", time.localtime(t.clock - 900))
    assert [each["cause"] for each in run_json("usage", "--since", since)["causes"]] == ["runaway"]
