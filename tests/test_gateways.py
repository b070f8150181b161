"""A gateway changes how responses are named and billed, but not the conversation, so the findings must not change."""

import json
import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builder import SHARED, Transcript, judge, needs_shared, run, run_json
from tests.rules.examples import EXAMPLES
from tipwatch.core.model.model_names import canonical_name

CHAIN_RULES = ("tip-jump", "rewind", "broken-chain", "stranded-reply", "two-writers", "resume-risk")
SPELLINGS = ("anthropic/{dotted}", "us.anthropic.{name}-v1:0", "{name}@20260101")


def respell(message, record, spelling=SPELLINGS[0]):
    if (name := canonical_name(message["model"])).startswith("claude-"):
        message["model"] = spelling.format(name=name, dotted=re.sub(r"(\d)-(\d)", r"\1.\2", name))


def one_id(message, record):
    message["id"] = "chatcmpl-relay"
    record.pop("requestId", None)


def no_cache(message, record):
    usage = message.get("usage") or {}
    total = sum(count or 0 for name, count in usage.items() if name.endswith("input_tokens"))
    message["usage"] = {"input_tokens": total, "output_tokens": usage.get("output_tokens", 0)}


def constant_usage(message, record):
    message["usage"] = {"input_tokens": 100, "output_tokens": 40}


REWRITES = (respell, one_id, no_cache, constant_usage)


def rewritten(data, rewrites):
    """Return a transcript with the rewrites applied to each real reply. Damaged lines stay as they are."""
    lines = data.split(b"\n")
    for number, line in enumerate(lines):
        if b'"assistant"' in line:
            try:
                record = json.loads(line)
            except ValueError:
                continue
            message = record.get("message") if record.get("type") == "assistant" else None
            if isinstance(message, dict) and message.get("model") not in (None, "<synthetic>"):
                for rewrite in rewrites:
                    rewrite(message, record)
                separators = (", ", ": ") if re.match(rb'\{"\w+": ', line) else (",", ":")
                lines[number] = json.dumps(record, separators=separators, ensure_ascii=False).encode(errors="replace")
    return b"\n".join(lines)


def outcome(path):
    checked = judge(path)
    findings = [finding for finding in checked.health.findings if not finding.subagent]
    prediction = checked.analysis.next_resume.prediction
    chain = [
        (finding.rule, finding.level, finding.line, finding.active)
        for finding in findings
        if finding.rule in CHAIN_RULES
    ]
    loud = {finding.rule for finding in findings if finding.level != "notice"}
    return (chain, prediction.attaches_to, prediction.turns_left_out, sorted(prediction.sent)), loud


def assert_unchanged(path, rewrites, folder, before=None):
    (copy := folder / "behind-a-gateway.jsonl").write_bytes(rewritten(path.read_bytes(), rewrites))
    os.utime(copy, (path.stat().st_mtime,) * 2)
    (chain, loud), (new_chain, new_loud) = before or outcome(path), outcome(copy)
    assert (new_chain, new_loud - loud) == (chain, set()), (path, [each.__name__ for each in rewrites])


@needs_shared
@pytest.mark.parametrize("folder", ["recorded", "reports", "public", "long"])
def test_no_reference_transcript_changes(tmp_path, folder):
    each_alone = [[rewrite] for rewrite in REWRITES] if os.environ.get("THOROUGH") else [[one_id]]
    for path in sorted((SHARED / "transcripts" / folder).rglob("*.jsonl")):
        before = outcome(path)
        for rewrites in (*each_alone, REWRITES):
            assert_unchanged(path, rewrites, tmp_path, before)


@given(
    st.lists(st.sampled_from(CHAIN_RULES), min_size=1, max_size=2),
    st.booleans(),
    st.lists(st.sampled_from(REWRITES), unique=True),
)
def test_no_example_changes(tmp_path_factory, rules, fault, rewrites):
    t = Transcript(folder := tmp_path_factory.mktemp("project"))
    t.path = folder / "direct.jsonl"
    for rule in rules:
        EXAMPLES[rule](t, fault)
    assert_unchanged(t.save(), rewrites, folder)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("anthropic/claude-opus-4.8", "claude-opus-4-8"),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5"),
        ("claude-opus-4@20250514", "claude-opus-4"),
        ("claude-4.5-sonnet-thinking", "claude-sonnet-4-5"),
        ("claude-3-5-haiku-20241022", "claude-3-5-haiku"),
        ("Claude-Opus-5-1m", "claude-opus-5"),
        ("glm-4.6", "glm-4.6"),
    ],
)
def test_every_spelling_of_a_model_has_one_name(name, expected):
    assert canonical_name(name) == expected


def test_one_id_does_not_freeze_the_context(t):
    t.growth = 12_000
    t.prompt("Read it all")
    for number in range(5):
        t.read(f"{number}.txt")
    t.path.parent.mkdir(parents=True)
    t.path.write_bytes(rewritten(t.take(), [one_id]))
    assert t.examine().health.tokens == 68_000


@pytest.mark.parametrize("usage", [{"input_tokens": 100}, {"cache_creation_input_tokens": 20_000}])
def test_placeholder_usage_is_estimated_and_said_to_be(t, usage):
    for number in range(6):
        t.prompt("Read it")
        t.read(f"{number}.txt", "word " * 6000)
    for record in t.records[1::3]:
        record["message"]["usage"] = usage
    session = run_json("check", t.save())["sessions"][0]
    assert (session["findings"], session["context"]["tokens_is_estimate"]) == ([], True)
    assert 60_000 < session["context"]["tokens"] < 90_000
    assert "placeholder" in run("check", t.path).stdout


def test_a_partly_cached_context_is_no_churn(t):
    t.turns(8)
    for number, record in enumerate(t.records[1::2]):
        cached = {"cache_read_input_tokens": 300 * number, "cache_creation_input_tokens": 300}
        record["message"]["usage"] = {"input_tokens": 29_000, **cached}
    assert t.examine().health.findings == ()
