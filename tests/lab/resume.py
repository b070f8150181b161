"""Resume a copy of a transcript with `-p`, and see what the client loaded."""

import json
import os
import re
import subprocess
import uuid

from tests.lab.api import reply, text
from tests.lab.lab import Lab
from tests.lab.sandbox import TRANSCRIPTS

PROMPT = "PROBE"
TIMEOUT = float(os.environ.get("LAB_TIMEOUT", 60))  # old clients never return from a cycle of parents
NO_COMPACTION = {"DISABLE_AUTO_COMPACT": "1", "DISABLE_COMPACT": "1"}


def resume(version, data):
    """The outcome as `corpus.measured` defines it, with the messages sent and the lines appended."""
    ids = re.findall(rb'"sessionId":\s*"([0-9a-f-]{36})"', data)
    session = ids[-1].decode() if ids else str(uuid.uuid4())
    copy = TRANSCRIPTS / f"{session}.jsonl"
    with Lab(version, lambda _: reply(text("Done."))) as lab:
        copy.write_bytes(data)
        try:
            done = lab.run(*lab.client, "-p", PROMPT, "--resume", session, timeout=TIMEOUT, **NO_COMPACTION)
            error = " ".join((done.stdout + done.stderr)[-400:].split()) or f"exit {done.returncode}"
        except subprocess.TimeoutExpired:
            error = "timeout"
    asked = (request["messages"] for request in lab.api.requests if request.get("tools"))
    messages = next((messages for messages in asked if PROMPT in json.dumps(messages)), [])
    appended = copy.read_bytes()[len(data) :].decode(errors="replace").split("\n")
    return {
        "attaches_to": attachment_point(data, appended) if messages else None,
        "sent": re.findall(r"@([0-9a-f-]{36})@", json.dumps(messages)),
        "error": None if messages else error,
        "replies_sent": sum(message["role"] == "assistant" for message in messages),
        "messages": messages,
        "appended": [line for line in appended if line],
    }


def attachment_point(before, appended):
    """Skips metadata, and old entries that the client writes out again."""
    for line in appended:
        try:
            entry = json.loads(line)
        except ValueError:
            continue
        if "parentUuid" in entry and not entry.get("isSidechain") and entry["uuid"].encode() not in before:
            return entry["parentUuid"]
    return None
