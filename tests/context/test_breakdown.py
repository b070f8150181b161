"""Test the context breakdown, the compaction forecast, and the audit of what a compaction dropped."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builder import HOUR, SHARED, Transcript, needs_shared, run, run_json
from tipwatch.core import words
from tipwatch.core.client import folders
from tipwatch.core.context.breakdown import breakdown_at
from tipwatch.core.context.summary_match import standing_instructions
from tipwatch.core.views.context_usage import change_at


def read(t, name, text, tokens):
    """Add a file read whose result makes the next request larger by `tokens`."""
    t.read(name, text)
    t.tokens += tokens - t.growth


def parts(t):
    analysis = t.examine().analysis
    return {group.first.part: group for group in breakdown_at(analysis.session, analysis.tree.tip).parts}


def test_a_result_is_as_large_as_the_growth_that_it_caused(t):
    t.prompt("Look")
    for name in ("schema.sql", "schema.sql"):
        read(t, name, "x" * 20_000, 12_090)
    t.reply("Done")
    found = run_json("context", t.save())
    assert {"kind": "files read", "tokens": 24_000, "measured": True, "tokens_measured": 24_000} in found["parts"]
    assert found["largest"][0]["name"] == "Read schema.sql"
    assert found["largest"][0]["tokens"] == 12_000
    assert [(each["name"], each["lines"]) for each in found["repeated"]] == [("Read schema.sql", [3, 5])]
    assert run_json("context", t.path, "--at", 4)["tokens"] == 32_090


def test_parallel_results_share_their_step_by_length(t):
    t.prompt("Look")
    first, second = t.use_read("a"), t.use("Bash", command="make")
    reply = t.reply(first, second)
    t.result(first, "x" * 30_000)
    t.tip = reply
    t.result(second, "x" * 10_000)
    t.tokens += 16_000
    t.reply("Done")
    found = parts(t)
    assert found["files read"].tokens / found["commands"].tokens == pytest.approx(3, rel=0.01)
    assert not found["commands"].is_measured


def test_growth_that_no_text_explains_is_not_laid_on_a_short_prompt(t):
    t.turns()
    t.tokens += 9_000
    t.turns()
    assert parts(t)["prompts"].tokens < 100


@given(st.lists(st.tuples(st.integers(0, 9_000), st.integers(-15_000, 15_000), st.booleans()), max_size=12))
def test_the_parts_add_up_and_none_is_negative(tmp_path_factory, steps):
    t = Transcript("/srv/app")
    t.path = tmp_path_factory.mktemp("parts") / "session.jsonl"
    t.prompt("Go")
    for length, growth, compacts in steps:
        t.shell("make", "x" * length)
        t.tokens = max(t.tokens + growth, 50)
        if compacts:
            t.compact(after=t.tokens // 2)
    t.reply("Done")
    checked = t.examine()
    health, analysis = checked.health, checked.analysis
    items = breakdown_at(analysis.session, analysis.tree.tip).items
    assert sum(item.tokens for item in items) == pytest.approx(health.tokens)
    assert min(item.tokens for item in items) > 0


@needs_shared
def test_the_parts_are_close_to_the_clients_own():
    found = run_json("context", SHARED / "cases/recorded/2.1.358/context-breakdown.jsonl", "--at", 89)
    sizes = {part["kind"]: part["tokens"] for part in found["parts"]}
    setup = [sizes.pop(kind) for kind in ("system prompt", "tools", "memory files", "skills")]
    assert [*setup, sum(sizes.values())] == pytest.approx([2_000, 8_700, 1_900, 2_200, 25_200], abs=1_100)


@pytest.mark.parametrize(
    ("lead_up", "cause"),
    [
        (lambda t: t.compact(), "a compaction"),
        (lambda t: t.resume_hook(), "after a resume"),
        (lambda t: setattr(t, "clock", t.clock + 3 * HOUR), "after a pause of 3 hours"),
        (lambda t: t.link("system", subtype="microcompact_boundary"), "old tool results were cleared"),
        (lambda t: None, "unexplained"),
    ],
)
def test_a_fall_is_explained_or_said_not_to_be(t, lead_up, cause):
    t.turns(2)
    lead_up(t)
    t.tokens = 9_000
    t.turns()
    assert change_at(t.examine().analysis, 2).cause.startswith(cause)


def point(t):
    context = run_json("check", t.save())["sessions"][0]["context"]
    return context["compacts_at"], context["compacts_at_source"]


@pytest.mark.parametrize(
    ("model", "version", "tokens", "expected"),
    [
        ("claude-opus-4-6", "2.1.358", 50_000, (167_000, "model")),
        ("claude-opus-5-6", "2.1.358", 50_000, (367_000, "model")),
        ("claude-opus-5-6", "2.1.358", 500_000, (967_000, "model")),
        ("claude-opus-4-7", "2.1.150", 50_000, (967_000, "model")),
        ("claude-sonnet-4-5", "2.1.358", 190_000, (200_000, "end of the window")),
    ],
)
def test_the_point_of_compaction_by_model(t, model, version, tokens, expected):
    t.model, t.version, t.tokens = model, version, tokens
    t.turns()
    assert point(t) == expected


def test_better_sources_for_the_point_win(t):
    t.model, t.tokens = "claude-opus-5-6", 116_000
    t.turns()
    t.tokens = 118_000
    t.compact(after=60_000)
    t.turns()
    assert point(t) == (117_000, "earlier compaction")
    (folders.config_root() / "settings.json").write_text('{"autoCompactWindow": 250000}')
    assert point(t) == (217_000, "settings")
    usage = {"context_window_size": 1_000_000, "used_percentage": 30, "current_usage": {"input_tokens": 60_000}}
    expiry = round(time.time()) + 900
    given = {"session_id": t.session_id, "transcript_path": str(t.path), "context_window": usage}
    line = run("statusline", stdin=json.dumps(given | {"prompt_cache": {"expires_at": expiry}})).stdout
    assert "60k/167k 36% · compacts in 107k · cache until" in line
    assert point(t) == (167_000, "reported")
    assert t.examine().health.cache_expiry == expiry


def test_the_room_is_told_in_turns_at_the_recent_pace(t):
    t.tokens, t.growth = 97_000, 10_000
    t.turns(4)
    assert t.examine().health.headroom.forecast == "compacts in ~40k, about 4 turns"


def test_an_audit_lists_what_the_summary_lacks_with_instructions_first(t):
    said = ["Add paging to the search results", "Translate the landing page", "Never touch prod.db", "yes"]
    lines = []
    for text in said:
        lines.append(t.line_of(t.prompt(text)))
        t.write("paging.py" if "paging" in text else "page.py", "x")
        t.reply("Done")
    t.compact("Paging was added to the search results in paging.py.\nThe data is in prod.db.")
    (audit,) = run_json("context", t.save())["compactions"]
    assert audit["prompts_missing"] == [lines[2], lines[1]]
    assert audit["files_missing"] == [f"{t.folder}/page.py"]


@pytest.mark.parametrize(
    ("prompt", "is_one"),
    [
        ("Fix it, and don't commit anything", True),
        ("From now on use tabs.", True),
        ("I don't know why it fails", False),
        ("It never loads the page", False),
        ("Do not we need a migration?", False),
    ],
)
def test_standing_instructions(prompt, is_one):
    assert bool(standing_instructions(prompt)) is is_one


@pytest.mark.parametrize(("was_cleared", "shrinks"), [(False, "thinking"), (True, "files read")])
def test_thinking_leaves_the_context_first_unless_results_were_cleared(t, was_cleared, shrinks):
    t.prompt("Look")
    read(t, "schema.sql", "x" * 20_000, 12_000)
    t.reply({"type": "thinking", "thinking": "x" * 20_000, "signature": "s"}, "Done")
    t.records[-1]["message"]["usage"]["output_tokens"] = t.records[-2]["message"]["usage"]["output_tokens"] = 6000
    t.tokens += 6000
    t.turns()
    before = parts(t)
    if was_cleared:
        t.link("system", subtype="microcompact_boundary")
    t.tokens -= 4000
    t.turns()
    after = parts(t)
    assert [part for part in ("thinking", "files read") if after[part].tokens < before[part].tokens] == [shrinks]


@pytest.mark.parametrize("is_kept", [True, False])
def test_a_prompt_that_a_compaction_kept_verbatim_is_not_listed_as_dropped(t, is_kept):
    t.turns()
    head = t.prompt("Never rename the billing tables.")
    tail = t.reply("Understood.")
    t.compact(**({"preservedSegment": {"headUuid": head, "tailUuid": tail}} if is_kept else {}))
    t.turns()
    (compaction,) = run_json("context", t.save())["compactions"]
    assert (t.line_of(head) in compaction["prompts_missing"]) != is_kept


def test_the_setup_names_each_server_and_marks_those_never_called(t):
    names = ["Bash", "mcp__wiki__get", *(f"mcp__maps__t{number}" for number in range(8))]
    tools = [{"name": name, "description": "x" * 2000} for name in names]
    t.prompt("Hello")
    t.link("attachment", attachment={"type": "instructions", "files": [{"path": "/CLAUDE.md", "content": "x" * 900}]})
    t.note("api-request-shape", shape={"system": [{"type": "text", "text": "Be brief."}], "tools": tools})
    t.reply("Hello")
    (agent := t.subagent()).tool("mcp__wiki__get", page="1")
    agent.save()
    setup = {each["name"]: each for each in run_json("context", t.save())["setup"]}
    assert {name: each["never_called"] for name, each in setup.items()} == {
        "MCP server maps": True,
        "MCP server wiki": False,
        "built-in tools": False,
        "/CLAUDE.md": False,
    }
    assert 15_000 < setup["MCP server maps"]["tokens"] < 16_500


def test_the_text_output_gives_the_size_the_largest_parts_and_what_a_compaction_dropped(t):
    instruction = t.line_of(t.prompt("Never touch prod.db"))
    t.reply("Understood")
    t.compact("A summary that says little.")
    t.prompt("Read the schema")
    read(t, "schema.sql", "x" * 60_000, 19_000)
    t.reply("Done")
    lines = [" ".join(line.split()) for line in run("context", t.save()).stdout.splitlines()]
    size = words.tokens(run_json("context", t.path)["tokens"])
    assert lines[1].startswith(f"The context contains {size} tokens. It compacts in ")
    assert any(line.startswith("19k ") and line.endswith("Read schema.sql") for line in lines)
    assert f"line {instruction} Never touch prod.db" in lines
    earlier = run("context", t.path, "--at", str(instruction + 1)).stdout
    assert "The context contains" in earlier
    assert not any(text in earlier for text in ("schema.sql", "compacts in", "Compacted"))
