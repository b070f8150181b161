import json
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest

from tests.builder import judge, outline, run
from tests.hostile import places_in
from tests.rules.examples import EXAMPLES
from tipwatch.core.check.environment import Environment
from tipwatch.core.client.hook_protocol import read_event
from tipwatch.core.handoff.document import write_handoff
from tipwatch.core.hooks.after_compaction import after_compaction
from tipwatch.core.redact.text import excerpt
from tipwatch.core.report.export import SUFFIXES, export
from tipwatch.core.rules.registry import RULES
from tipwatch.core.rules.rule import Finding

SCHEMA = json.loads(files("tipwatch.core.report").joinpath("snapshot.schema.json").read_text())
HOSTILE = "<script>alert(1)</script> [x](http://e.test) ![i](//e.test) | [bold]b[/nope] \x1b]0;title\x07 `{{ 7*7 }}`"
# These fields determine a record's type. Changing them would hide its text from the readers under test.
STRUCTURAL = ("type", "subtype", "timestamp", "name", "trigger", "source", "querySource")


def exported(t, form, **options):
    return b"".join(export(t.examine(), form, **options)).decode()


def with_everything(t):
    t.title("Title")
    separate = ("two-writers", "damaged-line", "continued-elsewhere", "shared-file")
    for rule in [rule for rule in EXAMPLES if rule not in separate]:
        EXAMPLES[rule](t, fault=True)
    for word in ("one", "two"):
        t.prompt("Go")
        t.note("api-request", querySource="sdk", params={"betas": [word], "thinking": {"type": "MARKER" + word}})
        t.note("api-request-shape", shape={"system": [{"text": word}], "tools": [{"name": "mcp__MARKER__" + word}]})
        t.tool("mcp__MARKER__get_MARKER", MARKER_id="7")
        t.tool("MARKER", anything=[word])
    t.command("MARKER")
    t.link("MARKER", subtype="MARKER", attachment={"type": "MARKER", "hookName": "MARKER"}, timestamp="MARKER")
    t.note("MARKER", nested=[{"deep": ["text", 4711471147]}])


@pytest.mark.parametrize("form", SUFFIXES)
@pytest.mark.parametrize("plant", ["{}MARKER", "MARKER {}"])
def test_no_default_export_holds_anything_private(t, form, plant):
    with_everything(t)
    t.records = json.loads(json.dumps(t.records))
    for holder, key in list(places_in(t.records)):
        if isinstance(holder[key], str) and key not in STRUCTURAL:
            holder[key] = plant.format(holder[key])
        if isinstance(holder, dict):
            holder["MARKER key"] = "MARKER"
    t.path = t.path.with_name("MARKER.jsonl")
    t.save(b'MARKER\n{"parentUuid":"MARKER\n')
    assert len({finding.rule for finding in t.examine().health.findings}) > 12
    text = exported(t, form)
    assert "marker" not in text.lower()
    assert "4711471147" not in text
    assert "test_no_default" not in text  # The project folder's name contains this test's name.


# The excluded rules depend on files other than the transcript, or on which folder contains a file.
@pytest.mark.parametrize(
    "rule", sorted(EXAMPLES.keys() - {"split-session", "subagent-unfinished", "edits-discarded", "shared-file"})
)
@pytest.mark.parametrize("fault", [True, False])
def test_a_skeleton_gives_the_same_findings(t, rule, fault):
    EXAMPLES[rule](t, fault)
    skeleton = t.path.with_name("skeleton.jsonl")
    skeleton.write_text(exported(t, "skeleton"))
    assert outline(judge(skeleton).health.findings) == outline(t.examine().health.findings)


def test_each_skeleton_has_a_salt_of_its_own(t):
    t.turns()
    assert exported(t, "skeleton") != exported(t, "skeleton")


@pytest.mark.parametrize("with_text", [True, False])
@pytest.mark.parametrize("build", [with_everything, lambda t: t.save()])
def test_the_json_fits_its_schema(t, build, with_text):
    build(t)
    snapshot = json.loads(exported(t, "json", with_text=with_text))
    jsonschema.validate(snapshot, SCHEMA)
    assert snapshot.keys() == SCHEMA["properties"].keys()


def test_continuity_is_measured_until_the_session_is_sound(t):
    orphan, _ = t.abandon()
    good = t.write("a.py", "")
    t.tip = orphan
    t.turns(2)
    before = json.loads(exported(t, "json"))["continuity"]
    assert before["turns_lost"] == 3
    assert before["files_changed_in_lost_turns"] == 1
    assert before["sound"] is False
    t.tip = good
    t.turns(5)
    after = json.loads(exported(t, "json"))["continuity"]
    assert after["turns_lost"] == 0
    assert after["sound"] is True
    assert after["seconds_unsound"] == 40


def test_hostile_text_stays_text(t):
    from markdown_it import MarkdownIt  # This package is installed as a dependency of Rich.

    t.title(HOSTILE)
    t.tip, _ = t.abandon()
    t.prompt(HOSTILE)
    t.reply(HOSTILE)
    html, markdown = (exported(t, form, with_text=True) for form in ("html", "md"))
    for page in (html, MarkdownIt().enable("table").render(markdown)):
        assert "&lt;script&gt;alert(1)" in page
        assert not any(live in page for live in ("<script", "<a ", "<img", "\x1b", "49<"))
    assert not any(fetch in html for fetch in ("src=", "href=", "url(", "@import"))


@pytest.mark.parametrize(
    "text",
    ["key sk-ant-api03-{}", "ghp_{}", "API_KEY={}", '"password": "{} x"', "Bearer {}", "postgres://me:{}@db",
     "-----BEGIN RSA PRIVATE KEY-----\n{}"],
)  # fmt: skip
def test_what_looks_like_a_secret_is_masked(text):
    assert "s3cr3t" not in excerpt(text.format("s3cr3t" * 4), 40)


PASSWORD_URL = "https://deploy:Swordfish99Swordfish99@git.example.test/a.git"


@pytest.mark.parametrize("padding", [*range(30, 200, 13), 1380, 1390])
def test_no_cut_comes_before_the_masking(t, padding):
    assert "Sword" not in excerpt(" " * padding + PASSWORD_URL + " end")
    t.prompt(f"{'x' * padding} {PASSWORD_URL}")
    for _ in range(2):
        t.shell(f"git push {'x' * padding} {PASSWORD_URL}")
        t.compact()
    assert t.loud() >= {"repeated-work"}
    event = read_event(json.dumps({"session_id": "s", "transcript_path": str(t.path)}).encode())
    reminder = after_compaction(event, Environment().journal("s"))
    for text in (write_handoff(t.examine()), exported(t, "json", with_text=True), reminder.decode()):
        assert "git push" in text
        assert "Sword" not in text


@pytest.mark.parametrize("value", [["/home/dev/MARKER.md"], {"MARKER": 1}, [[{"path": "MARKER"}]], Path("MARKER")])
def test_evidence_of_any_shape_is_withheld(t, monkeypatch, value):
    found = Finding(0, "FILES", "It changed {files}.", {"files": value})
    monkeypatch.setitem(RULES, "stuck", RULES["stuck"]._replace(find=lambda _: [found]))
    t.turns()
    text = exported(t, "json")
    assert "It changed" in text
    assert "MARKER" not in text


def test_text_that_was_redacted_in_place_is_not_exported_from_memory(t):
    t.prompt("The code is PRIVATE")
    assert "PRIVATE" in exported(t, "json", with_text=True)
    t.path.write_bytes(t.path.read_bytes().replace(b"PRIVATE", b"XXXXXXX"))
    assert "PRIVATE" not in exported(t, "json", with_text=True)


def test_ordinary_text_is_not_masked():
    text = "The token budget is in src/components/AlbumGridView2/useThumbnails.ts, since 3f2a91bc."
    assert excerpt(text) == text


def test_a_file_is_never_overwritten_unasked_and_a_transcript_never(t):
    t.turns()
    original = t.save().read_bytes()
    assert run("export", "--out", "a.html").returncode == 0
    assert run("export", "--out", "a.html").returncode == 2
    assert run("export", "--out", "a.html", "--force").returncode == 0
    assert Path("a.html").read_text("utf-8").startswith("<!doctype html>")
    assert run("export", "--out", t.path, "--force").returncode == 2
    assert t.path.read_bytes() == original


def test_a_resources_name_is_withheld_even_if_it_looks_harmless(t):
    EXAMPLES["stale-write"](t, fault=True)
    assert json.loads(exported(t, "json"))["findings"][0]["evidence"]["resource"] == "(withheld)"
    assert json.loads(exported(t, "json", with_text=True))["findings"][0]["evidence"]["resource"] == "7"


@pytest.mark.parametrize("form", ["md", "html"])
def test_an_export_opens_with_what_happened_what_it_cost_and_what_to_do(t, form):
    t.jump(turns=25)
    page = exported(t, form)
    order = [t.session_id, "1 Mar 2026", "What happened", "25 turns", "What it cost", "lost branch: ", "What to do"]
    order += [f"tipwatch repair {t.session_id}", "Findings"]
    places = [page.index(text) for text in order]
    assert places == sorted(places)
