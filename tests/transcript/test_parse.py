import json
import os

import pytest

from tests.builder import judge, not_on_windows, outline
from tipwatch.core.check.follower import read_session
from tipwatch.core.errors import TipwatchError
from tipwatch.core.reader import scan
from tipwatch.core.transcript.entry import Kind
from tipwatch.core.transcript.parse import parse_line


def each_record(change):
    return lambda data: b"".join(change(json.loads(line)).encode() + b"\n" for line in data.splitlines())


SAVED_AS = {
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "no final newline": lambda data: data.rstrip(),
    "blank lines at the end": lambda data: data + b"\n \n",
    "indented": lambda data: b"  " + data.replace(b"\n", b" \n  "),
    "spaces and escapes": each_record(json.dumps),
    "sorted keys": each_record(lambda record: json.dumps(record, sort_keys=True)),
    "utf-16 from powershell": lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": lambda data: data.decode().encode("utf-16-be"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(t, tmp_path, form):
    t.title("Café 画面")
    t.jump()
    t.snapshots(12)
    clean = t.examine().health
    (path := tmp_path / "プロジェクト é.jsonl").write_bytes(SAVED_AS[form](t.path.read_bytes()))
    saved = judge(path).health
    assert outline(saved.findings) == outline(clean.findings)
    assert saved.label == clean.label


@pytest.mark.parametrize("odd", [rb'"\ud83d"', b"NaN", b"1e999", b"9" * 5000, b'"\xff\xfe"', b"[" * 300 + b"]" * 300])
@pytest.mark.parametrize("field", [b"extra", b"effort"])
def test_what_javascript_writes_is_read(t, odd, field):
    t.prompt("Hello")
    (entry,) = parse_line(t.take().replace(b'"type"', b'"%s":%s,"type"' % (field, odd), 1), 0)
    assert entry.kind == Kind.PROMPT
    assert entry.uuid == t.tip


def test_a_field_of_the_wrong_type_costs_only_that_field(t):
    t.reply("Hello")
    t.records[0]["message"]["usage"]["output_tokens"] = "many"
    t.records[0]["timestamp"] = 12
    (entry,) = parse_line(t.take(), 0)
    assert entry.request.tokens == 20_000
    assert entry.request.output == 0
    assert entry.time == 0


@pytest.mark.parametrize(
    ("join", "kind", "saved"),
    [
        (lambda a, b: a + b, "glued", [0, 1]),
        (lambda a, b: a[:150] + b, "glued", [1]),
        (lambda a, b: a + b[:150], "glued", [0]),
        (lambda a, b: b"\0" * 99 + a + b"\0" * 99, "nul", [0]),
        (lambda a, b: a[:-20], "torn", []),
        (lambda a, b: b"// a comment", "foreign", []),
    ],
)
def test_whole_records_are_saved_from_a_damaged_line(t, join, kind, saved):
    uuids = [t.prompt("Ünïcödé first"), t.reply("Second")]
    line = join(*t.take().splitlines())
    damage, *entries = parse_line(line, 0)
    assert damage.details[0].kind == kind
    assert [entry.uuid for entry in entries] == [uuids[at] for at in saved]
    assert all(json.loads(line[entry.offset :][: entry.size])["uuid"] == entry.uuid for entry in entries)


def test_a_message_nested_in_a_torn_record_is_not_taken_for_a_record(t):
    t.prompt("Inner")
    t.link("progress", data={"message": t.records.pop()})
    assert [entry.kind for entry in parse_line(t.take()[:-2], 0)] == [Kind.DAMAGE]


def test_an_advisors_usage_is_not_added_to_the_context(t):
    t.reply("Hello")
    usage = t.records[0]["message"]["usage"]
    usage["iterations"] = [{"type": "message", "input_tokens": 7}, {"type": "advisor_message", "input_tokens": 9}]
    assert parse_line(t.take(), 0)[0].request.tokens == 7


@pytest.mark.parametrize("size", [1, 50, 333, 4000])
def test_ranges_of_any_size_give_every_line_once(t, size):
    t.turns(4)
    with t.save(b'{"parentUuid":"unfini').open("rb") as file:
        end = t.path.stat().st_size
        batches = [scan.scan(file, start, start + size) for start in range(0, end, size)]
        assert [offset for batch in batches for offset in batch.offset] == list(scan.scan(file, 0, end).offset)
    assert sum(batch.lines for batch in batches) == 8


def test_a_line_past_the_limit_is_reported_and_skipped(t, monkeypatch):
    monkeypatch.setattr(scan, "LINE_LIMIT", 2 << 20)
    t.turns()
    t.note("queue-operation", content="x" * (3 << 20))
    t.prompt("y" * (3 << 19))
    health = t.examine().health
    assert [(f.line, f.evidence["damage"]) for f in health.findings] == [(3, "oversize")]
    assert health.tip_line == 4


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        pytest.param(lambda path: os.mkfifo(path), "not a regular file", marks=not_on_windows("it has no such pipes")),
        pytest.param(lambda path: path.symlink_to("/dev/zero"), "not a regular file", marks=not_on_windows("no /dev")),
        pytest.param(lambda path: path.symlink_to(path), "symbolic links", marks=not_on_windows("its words differ")),
        (lambda path: path.write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256))), "binary"),
        (lambda path: path.write_text('{"level":"info","type":"log"}\n'), "not a Claude Code transcript"),
        (lambda path: path.write_text("a,b\n1,2"), "not a Claude Code transcript"),
        (lambda path: None, "no such file"),
    ],
)
def test_what_is_no_transcript_is_refused_with_its_cause(tmp_path, make, cause):
    make(path := tmp_path / "odd.jsonl")
    with pytest.raises(TipwatchError, match=cause):
        read_session(path)


def test_an_empty_file_is_unknown_and_not_healthy(t):
    assert judge(t.save()).health.verdict == "unknown"
