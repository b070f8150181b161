"""Test stale-write detection with the arguments that real MCP servers and command-line tools take."""

import pytest

from tests.builder import HOUR

PAGE = "0a1b2c3d-1111-4222-8333-444455556666"
GET, PUT = ("get_page", {"page_id": "7"}), ("update_page", {"page_id": "7", "body": "x"})
CASES = {
    "a link and an id": ([("get_page", {"url": "https://example.com/pages/7/Title"})], [], PUT, True),
    "an id without dashes": (
        [("fetch", {"id": f"https://example.com/Plan-{PAGE.replace('-', '')}"})],
        [],
        ("update_page", {"page_id": PAGE, "command": "replace_content", "new_str": "x"}),
        True,
    ),
    "only its comments were read again": ([GET], [("get_page_comments", {"page_id": "7"})], PUT, True),
    "only its status was read again": ([GET], [("page_read", {"page_id": "7", "method": "get_status"})], PUT, True),
    "it was read again": ([GET], [("page_read", {"page_id": "7", "method": "get"})], PUT, False),
    "a body in a file": ([GET], [], ("update_page", {"page_id": "7", "content_file": "/a.md"}), True),
    "a body in JSON": ([GET], [], ("update_page", {"page_id": "7", "fields": '{"description": "x"}'}), True),
    "a partial type": ([GET], [], ("update_page", {"page_id": "7", "type": "insert_content", "text": "x"}), False),
    "a review": ([GET], [], ("page_review_write", {"page_id": "7", "method": "create", "body": "x"}), False),
    "one of several": (
        [("read_files", {"paths": ["/a", "/b"]})],
        [],
        ("write_file", {"path": "/b", "content": "x"}),
        True,
    ),
    "gh": (["gh issue view 7"], ["gh issue view 7 --json state"], "gh issue edit 7 --body x", True),
    "gh, another issue": (["gh issue view 7"], [], "gh issue edit 8 --body x", False),
    "gh, a label": (["gh issue view 7"], [], "gh issue edit 7 --add-label bug", False),
    "curl": (["curl -s https://example.com/p/1"], [], "curl -X PUT https://example.com/p/1 -d @a", True),
    "curl, guarded": (
        ["curl https://example.com/p/1"],
        [],
        "curl -X PUT -H 'If-Match: 3' https://example.com/p/1 -d @a",
        False,
    ),
}


def call(t, what):
    t.shell(what) if isinstance(what, str) else t.tool(f"mcp__wiki__{what[0]}", **what[1])


@pytest.mark.parametrize(("old", "fresh", "write", "is_stale"), CASES.values(), ids=CASES)
def test_a_write_is_judged_by_its_shape(t, old, fresh, write, is_stale):
    t.prompt("Go")
    for each in old:
        call(t, each)
    t.clock += 2 * HOUR
    for each in (*fresh, write):
        call(t, each)
    assert bool(t.found("stale-write")) is is_stale


def test_a_restart_alone_makes_no_read_stale(t):
    t.prompt("Go")
    call(t, GET)
    t.resume_hook()
    call(t, PUT)
    assert t.found("stale-write") == []
