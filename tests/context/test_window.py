import json

import pytest

from tests.builder import DAY, Transcript, run, run_json
from tipwatch.core.client import folders

PERCENT = {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "50"}


def write_client_settings(values):
    folders.config_root().mkdir(exist_ok=True)
    (folders.config_root() / "settings.json").write_text(json.dumps(values))


@pytest.mark.parametrize(
    ("model", "settings", "point"),
    [
        ("claude-opus-5-6", {"autoCompactWindow": 200_000}, 167),
        ("claude-opus-5-6", {"env": {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}}, 167),
        ("claude-sonnet-4-6", {"env": PERCENT}, 90),
        ("claude-opus-5-6", {"env": PERCENT}, 490),
        ("claude-sonnet-4-6", {"env": {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "99"}}, 167),
        ("acme-large", {"env": {"CLAUDE_CODE_MAX_CONTEXT_TOKENS": "128000"}}, 95),
        ("claude-sonnet-4-6", {"env": {"CLAUDE_CODE_MAX_CONTEXT_TOKENS": "128000"}}, 167),
        ("claude-opus-5-6", {"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "50000"}}, 67),
        ("claude-sonnet-4-6", {"env": {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": 8000}}, 179),
        ("claude-sonnet-4-6", {"model": "sonnet[1m]"}, 967),
        ("claude-mythos-5", {}, 367),
    ],
)
def test_the_compaction_point_follows_the_settings(t, model, settings, point):
    write_client_settings(settings)
    t.model = model
    t.turns()
    assert t.examine().health.limit == point * 1000


def test_a_variable_set_in_the_shell_reaches_the_dashboard_through_the_status_line(t, monkeypatch):
    t.turns()
    event = json.dumps({"session_id": t.session_id, "transcript_path": str(t.save())})
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "50")
        run("statusline", stdin=event)
    assert t.examine().health.limit == 90_000
    run("statusline", stdin=event)
    assert t.examine().health.limit == 167_000


TABLE = "## Context Usage\n\n**Model:** {}  \n**Tokens:** 20k / {} (2%)\n"


@pytest.mark.parametrize(
    ("model", "command", "output", "size", "expected"),
    [
        ("claude-opus-4-6", "model", "Set model to Opus 4.6 (1M context)", 30_000, (1_000_000, "stated")),
        ("claude-opus-4-6", "model", "Set model to Sonnet 4.6 (1M context)", 30_000, (200_000, "inferred")),
        ("claude-sonnet-5", "context", TABLE.format("claude-sonnet-5", "200k"), 30_000, (200_000, "stated")),
        ("claude-sonnet-5", "context", TABLE.format("claude-sonnet-5", "200k"), 250_000, (1_000_000, "inferred")),
    ],
)
def test_a_stated_window_holds_until_it_is_contradicted(t, model, command, output, size, expected):
    t.model = model
    t.command(command)
    t.prompt(f"<local-command-stdout>{output}</local-command-stdout>")
    t.tokens = size
    t.turns()
    assert t.examine().health.window == expected


@pytest.mark.parametrize(
    ("model", "version", "other_size", "expected"),
    [
        ("claude-opus-4-6", "2.1.70", 0, 200_000),
        ("claude-opus-4-6", "2.1.110", 0, 1_000_000),
        ("claude-opus-4-6", "2.1.110", 168_000, 200_000),
        ("claude-sonnet-4-6", "2.1.110", 0, 200_000),
        ("claude-sonnet-4-6", "2.1.110", 400_000, 1_000_000),
    ],
)
def test_a_guess_goes_by_the_model_the_client_and_the_users_other_sessions(t, model, version, other_size, expected):
    other = Transcript(t.folder, seed=1)
    for session in (t, other):
        session.model, session.version = model, version
    if other_size:
        other.tokens = other_size
        other.turns()
        other.compact()
        other.turns()
        other.save(age=DAY)
    t.turns()
    health = t.examine().health
    assert (health.window, health.headroom.is_estimate) == ((expected, "inferred"), True)
    assert health.headroom.forecast.startswith("compacts in ~")


@pytest.mark.parametrize(("growth", "turns"), [(20_000, ", about 4 turns"), (9_000, "")])
def test_only_a_near_compaction_is_forecast_in_turns(t, growth, turns):
    t.growth = growth
    t.turns(4)
    assert t.examine().health.headroom.forecast.endswith("k" + turns)


def test_a_context_that_rises_and_falls_back_keeps_its_parts(t):
    t.tokens_per_character = 0.3
    t.prompt("Read it")
    t.read("big.txt", "word " * 30_000)
    t.reply("Read.")
    for step in (12_000, -12_000) * 4:
        t.tokens += step
        t.turns()
    parts = {part["kind"]: part["tokens"] for part in run_json("context", t.save())["parts"]}
    assert parts["files read"] > 44_000
    assert parts.get("not recorded", 0) < 2000
