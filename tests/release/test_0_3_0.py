"""What release 0.3.0 added keeps working: stored limits, journal events, and the JSON of its new commands."""

import json

import msgspec
import pytest

from tests.builder import run_json
from tipwatch.core.check.environment import Environment
from tipwatch.core.usage.limits import LimitStore

from .conftest import Release, shape_of

RELEASE = Release("0.3.0")


@pytest.mark.parametrize("command", ["usage --since all", "resume", "context", "doctor"])
def test_json_keeps_its_keys_and_their_types(command):
    session = RELEASE.install_transcript()
    now = run_json(*command.split(), *[session] * (command != "doctor"))
    assert shape_of(RELEASE.json("output.json")[command]["json"]) <= shape_of(now)


def test_stored_limits_are_still_read():
    store = LimitStore(Environment())
    store._path.parent.mkdir(parents=True)
    store._path.write_text(RELEASE.text("limits.json"))
    (_, resets_at, *_), *_ = RELEASE.json("limits.json")["five_hour"]
    assert [limit.latest.percent for limit in store.current(resets_at - 60)] == [42]


def test_the_journal_events_that_it_added_are_still_read():
    RELEASE.install_journal("new-events.ndjson")
    written = [json.loads(line) for line in RELEASE.text("new-events.ndjson").splitlines() if line]
    read = msgspec.to_builtins(Environment().journal(RELEASE.session_id).read())
    assert all(then.items() <= now.items() for then, now in zip(written, read, strict=True))
