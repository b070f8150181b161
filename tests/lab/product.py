"""The tipwatch that is installed beside this Python, run as a user would run it."""

import json
import subprocess
import sys
from pathlib import Path

from tests.lab.sandbox import PROJECT, USER

TIPWATCH = Path(sys.executable).with_name("tipwatch")


def tipwatch(*arguments, exit_codes=(0,)):
    env = {**USER, "PATH": "/usr/bin:/bin"}
    command = [TIPWATCH, *arguments]
    done = subprocess.run(command, cwd=PROJECT, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode in exit_codes, f"tipwatch {arguments[0]} exited {done.returncode}: {done.stderr[-600:]}"
    return done.stdout if 0 in exit_codes else done.stderr


def open_sessions():
    return json.loads(tipwatch("status", "--json"))["sessions"]


def warnings():
    """The rules with an active warning or alarm in any session."""
    sessions = json.loads(tipwatch("check", "--json", exit_codes=(0, 1)))["sessions"]
    findings = (finding for session in sessions for finding in session["findings"])
    return {finding["rule"] for finding in findings if finding["active"] and finding["level"] != "notice"}


def predict(version, transcripts):
    """{case: prediction} for {case: a function that gives its bytes}."""
    paths = [PROJECT / f"{name}.jsonl" for name in transcripts]
    for path, build in zip(paths, transcripts.values(), strict=True):
        path.write_bytes(build())
    answer = json.loads(tipwatch("predict", "--json", "--client", version, *paths))
    return {Path(prediction["path"]).stem: prediction for prediction in answer["predictions"]}


def repair(session, *flags):
    """The id of the session to resume."""
    answer = json.loads(tipwatch("repair", "--json", session, *flags))
    assert answer["path"], "tipwatch found nothing to repair"
    return answer["session_id"]
