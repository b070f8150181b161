"""One cause gives one finding, and nothing that tipwatch says about a session contradicts anything else."""

import json

import pytest

from tests.builder import HOUR, records_of, run, run_json
from tests.rules.examples import EXAMPLES


@pytest.mark.parametrize(("in_session", "others"), [(False, 3), (True, 4)])
def test_subagents_that_all_miss_the_cache_give_one_warning(t, in_session, others):
    EXAMPLES["cache-churn"](t, fault=in_session)
    for number in range(4):
        EXAMPLES["cache-churn"](agent := t.subagent(f"a{number}"), fault=True)
        agent.save()
    assert [found.evidence["other_subagents"] for found in t.found("cache-churn")] == [others]


def test_a_file_that_lacks_its_start_is_not_said_to_load_every_turn(t):
    t.tip = t.new_id()
    t.turns(3)
    health = t.examine().health
    assert (health.verdict, health.resume_safety.state) == ("alarm", "incomplete")
    assert "every turn" not in run("predict", t.path).stdout + run("check", t.path).stdout


@pytest.mark.parametrize(("version", "is_verified"), [("2.1.50", False), ("2.1.200", True), ("2.1.999", False)])
def test_safe_is_qualified_outside_the_measured_releases(t, version, is_verified):
    t.version = version
    t.turns()
    assert run_json("check", t.save())["sessions"][0]["next_resume_verified"] == is_verified
    assert {"unverified" in run(command, t.path).stdout for command in ("check", "predict")} == {not is_verified}


@pytest.mark.parametrize(
    ("model", "at_a_prompt", "level"),
    [("claude-opus-4-8", True, "notice"), ("claude-opus-4-8", False, "warning"), ("claude-sonnet-5", True, "warning")],
)
def test_a_stronger_model_at_a_new_prompt_is_only_a_notice(t, model, at_a_prompt, level):
    t.turns()
    t.prompt("Go on")
    if not at_a_prompt:
        t.shell("ls")
    t.model = model
    t.reply("Done")
    assert [found.level for found in t.found("model-changed")] == [level]


BODY = "The kiln overshoots by ten degrees."


@pytest.mark.parametrize(
    ("tool", "repo", "item", "is_stale"),
    [
        ("list_issues", "kiln", {"number": 731, "body": BODY + " Still."}, False),
        ("list_issues", "kiln", {"number": 55, "body": BODY}, True),
        ("list_issues", "kiln", {"number": 731, "title": "Kiln"}, True),
        ("list_issues", "kiln", {"number": 731, "body": BODY[:10]}, True),
        ("list_issues", "oven", {"number": 731, "body": BODY}, True),
        ("list_comments", "kiln", {"id": 731, "body": "Me too"}, True),
    ],
)
def test_a_listing_with_the_whole_body_is_a_fresh_read(t, tool, repo, item, is_stale):
    issue = {"owner": "acme", "repo": "kiln", "issue_number": 731}
    t.prompt("Update it")
    t.tool("mcp__github__get_issue", json.dumps({"number": 731, "title": "Too hot", "body": BODY}), **issue)
    t.clock += HOUR
    t.tool(f"mcp__github__{tool}", json.dumps([item]), owner="acme", repo=repo)
    t.tool("mcp__github__update_issue", body="Fixed.", **issue)
    assert ["issue 731 (Too hot) in acme/kiln" in found.message for found in t.found("stale-write")] == [
        True
    ] * is_stale


def test_a_listing_by_gh_is_a_fresh_read(t):
    t.prompt("Update it")
    t.shell("gh issue view 731", BODY)
    t.clock += HOUR
    t.shell("gh issue list --json number,body", json.dumps([{"number": 731, "body": BODY}]))
    t.shell("gh issue edit 731 --body Fixed")
    assert t.found("stale-write") == []


@pytest.mark.parametrize("rule", ["snapshot-burst", "duplicate-entry"])
def test_a_notice_that_needs_no_action_is_only_in_json(t, rule):
    EXAMPLES[rule](t, fault=True)
    assert [found["rule"] for found in run_json("check", t.save())["sessions"][0]["findings"]] == [rule]
    assert rule not in run("check", t.path).stdout
    assert t.examine().health.incidents == []


def test_a_cycle_through_a_hook_entry_is_repaired(t):
    t.version = "2.1.27"
    hook = t.link("saved_hook_context", content=["welcome"])
    t.turns(2)
    t.records.append(t.records[0] | {"parentUuid": t.tip})
    t.tip = hook
    t.turns()
    copy = run_json("repair", t.save())["path"]
    prompts = [record["message"]["content"] for record in records_of(copy) if record["type"] == "user"]
    assert prompts == ["Prompt 1", "Prompt 2", "Prompt 3"]
