import json
import re

import pytest

from tests.builder import DAY, run
from tipwatch.core.errors import TipwatchError
from tipwatch.core.recovery import search as searching
from tipwatch.core.recovery.finder_query import parse_finder_query
from tipwatch.core.recovery.search import Query, search, search_on_all_cores


def parse_query(typed):
    """Return the query for a literal text, or for a regular expression between slashes, with the finder's filters."""
    parsed = parse_finder_query(typed)
    text = parsed.regex or " ".join(
        word for word in typed.split(" ") if not re.match("(project|role|since|until):", word)
    )
    return Query(text, bool(parsed.regex), parsed.project, parsed.role, *parsed.period)


def hits(t, typed):
    return list(search([t.save()], parse_query(typed), pytest.fail))


def test_each_hit_says_whether_the_model_can_see_it(t):
    t.prompt("needle one")
    t.reply("Done")
    shared = t.compact()
    t.prompt("needle two")
    t.reply("Done")
    t.tip = shared
    t.prompt("Go")
    t.shell("ls", "a Needle three")
    assert [(hit.where, hit.role, hit.line) for hit in hits(t, "needle")] == [
        ("compacted", "user", 1),
        ("lost branch", "user", 5),
        ("in context", "tool", 9),
    ]


@pytest.mark.parametrize("text", ['say "hi"', "a\\b/c", "ÉTAT", "画面", "😀", "plain"])
@pytest.mark.parametrize("escape", ["none", "non-ascii", "everything"])
def test_text_is_found_however_json_escaped_it(t, text, escape):
    t.prompt("PLACE")
    units = text.encode("utf-16-be").hex()
    forms = {"none": json.dumps(text, ensure_ascii=False)[1:-1], "non-ascii": json.dumps(text)[1:-1]}
    escaped = forms.get(escape) or "".join(f"\\u{units[at : at + 4]}" for at in range(0, len(units), 4))
    t.save(t.take().replace(b"PLACE", escaped.encode()))
    assert [hit.match for hit in hits(t, text.lower())] == [text]


@pytest.mark.parametrize(
    ("typed", "lines"),
    [("/^re.ly \\d/", [2, 4]), ("1 role:user", [1]), ("prompt since:2026-03-03", [3]), ("prompt until:2026-03-01", [1]),
     ("prompt project:nowhere", []), ("PROMPT", []), ("parentUuid", [])],
)  # fmt: skip
def test_filters(t, typed, lines):
    t.turns()
    t.clock += 5 * DAY
    t.turns()
    assert [hit.line for hit in hits(t, typed)] == lines


@pytest.mark.parametrize("typed", ["/(/", "x role:robot", "x since:soon", ""])
def test_a_bad_query_is_explained(t, typed):
    with pytest.raises(TipwatchError):
        hits(t, typed)


def test_a_pattern_that_takes_too_long_is_given_up_and_reported(t, monkeypatch):
    monkeypatch.setattr(searching, "_REGEX_TIMEOUT_SECONDS", 0.05)
    t.prompt("a" * 60 + "!")
    failures = []
    assert list(search([t.save()], parse_query("/^(a|aa)+$/"), failures.append)) == []
    assert "takes too long" in str(failures[0])


def test_the_command_exits_like_grep(t):
    t.turns()
    t.save()
    assert run("search", "reply").returncode == 0
    assert run("search", "absent").returncode == 1


def test_one_long_file_gives_its_hits_and_its_progress_on_the_way(t):
    for _ in range(4):
        t.prompt("needle")
        t.reply("hay " * 100_000)
    shares = []
    done_at_each_hit = [
        max(shares, default=0) for _ in search_on_all_cores([t.save()], parse_query("needle"), shares.append)
    ]
    assert done_at_each_hit == pytest.approx([0, 0.25, 0.5, 0.75], abs=0.01)
    assert shares[-1] == 1
