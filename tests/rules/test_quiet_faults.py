import pytest

from tests.builder import HOUR, Transcript, write_settings
from tests.rules.examples import EXAMPLES


@pytest.mark.parametrize(
    ("read", "write", "arguments", "stale"),
    [
        ("read_note", "edit_note", {"content": "all"}, True),
        ("read_note", "edit_note", {"content": "more", "operation": "append"}, False),
        ("read_note", "edit_note", {"content": "new", "find_text": "old"}, False),
        ("get_issue", "update_issue", {"description": "all"}, True),
        ("get_issue", "update_issue", {"state": "closed"}, False),
        ("get_issue", "update_comment", {"body": "all"}, False),
        ("get_page", "create_page", {"body": "all"}, False),
        ("get_page", "update_page", {"body": "all", "versionMessage": "typo"}, True),
        ("get_file_contents", "create_or_update_file", {"content": "all", "sha": "abc"}, False),
        ("get_file_contents", "create_or_update_file", {"content": "all"}, True),
        ("getJiraIssue", "editJiraIssue", {"fields": {"description": "all"}}, True),
        ("get_issue", "update_issue", {"repo": "another", "body": "all"}, False),
        ("update_page", "update_page", {"body": "all"}, False),
        ("list_pages", "update_page", {"body": "all"}, False),
    ],
)
def test_outside_writes_are_told_by_shape(t, read, write, arguments, stale):
    t.prompt("Go")
    t.tool(f"mcp__any__{read}", cloudId="site", id=7)
    t.clock += HOUR
    t.tool(f"mcp__any__{write}", cloudId="site", id="7", **arguments)
    assert t.loud() == ({"stale-write"} if stale else set())


def test_a_read_from_before_a_compaction_is_stale_at_any_age(t):
    t.prompt("Go")
    t.tool("mcp__wiki__get_page", page_id="home")
    t.compact()
    t.tool("mcp__wiki__update_page", page_id="home", body="all")
    (finding,) = t.found("stale-write")
    assert "home" in finding.message
    assert "before a compaction" in finding.message


def test_a_restart_alone_makes_no_read_stale(t):
    t.prompt("Go")
    t.tool("mcp__wiki__get_page", page_id="home")
    t.resume_hook()
    t.tool("mcp__wiki__update_page", page_id="home", body="all")
    assert t.loud() == set()


def test_a_local_file_is_only_a_notice_and_reading_again_helps(t):
    t.prompt("Go")
    t.read("a.py"), t.read("b.py")
    t.clock += HOUR
    t.write("a.py", "all")
    t.read("b.py"), t.write("b.py", "all")
    assert [(finding.level, finding.evidence["resource"][-4:]) for finding in t.found("stale-write")] == [
        ("notice", "a.py")
    ]


@pytest.mark.parametrize("rule", ["stuck", "thinking-lost", "cache-churn"])
def test_these_clear_when_the_signs_stop(t, rule):
    EXAMPLES[rule](t, fault=True)
    t.turns(3)
    assert [finding.active for finding in t.found(rule)] == [False]


def test_misses_give_the_waste_and_the_apis_reason(t):
    t.growth = 0
    EXAMPLES["cache-churn"](t, fault=True)
    t.records[-1]["message"]["diagnostics"] = {"cache_miss_reason": {"type": "tools_changed"}}
    (finding,) = t.found("cache-churn")
    assert finding.evidence["tokens_wasted"] == 4 * 15_000
    assert "tools_changed" in finding.message


def test_a_session_without_caching_never_misses(t):
    t.turns(6)
    for reply in t.records[1::2]:
        reply["message"]["usage"] = {"input_tokens": 50_000}
    assert t.examine().health.findings == ()


def test_a_recorded_loss_of_thinking_needs_no_misses(t):
    t.turns()
    t.prompt("Go")
    t.link("attachment", attachment={"type": "thinking_drop"})
    t.reply("Done")
    assert [(finding.active, finding.evidence["recorded"]) for finding in t.found("thinking-lost")] == [(True, True)]


def test_the_apis_own_record_of_cleared_thinking_is_a_loss(t):
    t.turns(2)
    edit = {"type": "clear_thinking_20251015", "cleared_input_tokens": 4000}
    t.records[-1]["message"]["context_management"] = {"applied_edits": [edit]}
    (finding,) = t.found("thinking-lost")
    assert finding.line == 4
    assert finding.evidence["tokens_cleared"] == 4000


@pytest.mark.parametrize(("blank", "helps"), [(" ", True), ("Fine", False)])
def test_stuck_says_whether_repair_can_help(t, blank, helps):
    t.prompt("Go")
    t.reply(blank)
    EXAMPLES["stuck"](t, fault=True)
    assert t.found("stuck")[0].evidence["repair_can_help"] is helps


def test_work_is_not_repeated_if_the_user_asked_again_or_it_had_failed(t):
    t.prompt("Push")
    t.shell("git push", failed=True)
    t.compact()
    t.shell("git push")
    t.compact()
    t.prompt("Push again")
    t.shell("git push")
    assert t.found("repeated-work") == []


def test_work_done_again_after_a_jump_is_repeated_whoever_spoke(t):
    orphan, _ = t.abandon()
    t.tool("mcp__tracker__create_issue", title="Paging")
    t.tip = orphan
    t.prompt("Carry on")
    t.tool("mcp__tracker__create_issue", title="Paging")
    assert "repeated-work" in t.loud()


def test_a_swap_by_the_server_shows_from_the_first_reply(t):
    t.prompt("Go")
    t.reply("Done", requestedModel="claude-opus-4-6[1m]")
    assert t.loud() == set()
    other = Transcript(t.folder, seed=1)
    other.prompt("Go")
    other.reply("Done", requestedModel="claude-opus-5-6")
    assert other.found("model-changed")[0].evidence == {"before": "claude-opus-5-6", "after": "claude-opus-4-6"}


def test_a_new_model_at_a_restart_is_only_a_notice(t):
    t.turns()
    t.version, t.model = "2.1.359", "claude-opus-4-7"
    t.turns()
    assert t.loud() == set()
    assert len(t.found("setup-changed")) == 2


def test_betas_are_compared_between_answered_requests(t):
    for attempts in (["a", "a b"], ["a b"], ["a c"]):
        t.prompt("Go")
        for betas in attempts:
            t.note("api-request", querySource="repl_main_thread", params={"betas": betas.split()})
        t.reply("Done")
    (finding,) = t.found("setup-changed")
    assert "added c; removed b" in finding.message
    assert "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1" in finding.message


def test_a_subagents_fault_shows_under_its_session(t):
    t.turns()
    agent = t.subagent()
    EXAMPLES["stale-write"](agent, fault=True)
    agent.save()
    health = t.examine().health
    assert health.verdict == "warning"
    assert health.findings[0].subagent == str(agent.path)


def test_a_rules_level_is_a_setting(t):
    write_settings('[rules]\nsnapshot-burst = "alarm"')
    EXAMPLES["snapshot-burst"](t, fault=True)
    assert t.examine().health.verdict == "alarm"


@pytest.mark.parametrize(("settings", "window"), [("", (1_000_000, "inferred")), ("window = 400000", (400_000, "set"))])
def test_the_window_is_inferred_unless_it_is_set(t, settings, window):
    write_settings(settings)
    t.tokens = 250_000
    t.turns()
    assert t.examine().health.window == window


@pytest.mark.parametrize("between", ["git commit -m second", "rm -r build"])
def test_a_push_with_something_new_to_push_is_no_repeat(t, between):
    t.prompt("Ship it")
    t.shell("git push")
    t.compact()
    t.shell(between)
    t.shell("git push")
    assert t.loud() == set()


def test_a_skill_may_borrow_a_model_for_a_turn(t):
    t.turns(2)
    t.prompt("Review it")
    t.tool("Skill", skill="review")
    standing, t.model = t.model, "claude-haiku-4-5"
    t.reply("Reviewed")
    t.model = standing
    t.turns()
    assert t.loud() == set()
