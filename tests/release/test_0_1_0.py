"""A journal that release 0.1.0 wrote keeps its meaning."""

import json

from tests.builder import run
from tipwatch.core import api

from .conftest import Release

RELEASE = Release("0.1.0")


def test_a_journal_keeps_its_acknowledgements_window_and_hold():
    session, journal = RELEASE.install_transcript(), RELEASE.install_journal()
    for _ in range(2):  # the first run may migrate it
        checked = api.check(session)
        acknowledged = {finding["rule"] for finding in checked["findings"] if finding["acknowledged"]}
        assert acknowledged == {"stale-write", "damaged-line", "tip-jump", "resume-risk"}
        assert checked["verdict"] == "ok"
        assert checked["context"]["window"] == 400_000
    prompt = {"session_id": RELEASE.session_id, "transcript_path": str(session), "hook_event_name": "UserPromptSubmit"}
    assert run("hook", stdin=json.dumps(prompt)).stdout == ""
    assert journal.read_bytes().startswith((RELEASE.folder / "journal.ndjson").read_bytes())
