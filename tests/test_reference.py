"""Test against real, recorded and reconstructed transcripts whose correct results are known.

The transcripts are stored beside the checkout, not in it.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.builder import PROGRAM, SHARED, judge, needs_shared, not_on_windows, outline
from tipwatch.core.check import follower
from tipwatch.core.check.checker import SessionChecker
from tipwatch.core.check.environment import Environment
from tipwatch.core.redact.skeleton import skeleton_of

pytestmark = needs_shared
FOLDERS = ["recorded", "reports", "public", "long"]


def transcripts(folder):
    found = sorted((SHARED / "transcripts" / folder).rglob("*.jsonl"))
    assert found
    return found


def own(health):
    return outline(finding for finding in health.findings if not finding.subagent)


@not_on_windows("the scorer's command line is too long there, and it would not keep to a scratch folder")
@pytest.mark.parametrize("what", [["findings"], ["findings", SHARED / "cases"], ["resume"]])
def test_the_scorer_holds(what):
    environment = os.environ | {"TIPWATCH": shlex.quote(str(PROGRAM))}
    done = subprocess.run([sys.executable, SHARED / "score.py", *what], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


# These warnings are correct but missing from the data set's expected results. Each was checked against its transcript.
ALSO_TRUE = {
    "aefcb05b": "stale-write",  # `gh issue edit --body` rewrites the whole issue from a read made 45 minutes earlier.
}


@pytest.mark.skipif("REAL_SESSIONS" not in os.environ, reason="REAL_SESSIONS does not name the extracted real sessions")
def test_the_scorer_holds_on_real_sessions():
    folder = Path(os.environ["REAL_SESSIONS"])
    listed = {next(folder.rglob(f"{start}*.jsonl")): rule for start, rule in ALSO_TRUE.items()}
    for path, rule in listed.items():
        assert {finding.rule for finding in judge(path).health.findings if finding.level != "notice"} == {rule}
    left_out = ",".join(path.relative_to(folder).as_posix() for path in listed)
    test_the_scorer_holds(["findings", folder, "--expect", SHARED / "real" / "expect.tsv", "--except", left_out])


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_saved_index_and_a_skeleton_give_the_same_findings(tmp_path, monkeypatch, folder):
    monkeypatch.setattr(follower, "MIN_BYTES_TO_CACHE", 1)
    for number, path in enumerate(transcripts(folder)):
        cold = own(judge(path).health)
        assert own(judge(path).health) == cold, path
        with path.open("rb") as file:
            (skeleton := tmp_path / f"{number}.jsonl").write_bytes(b"".join(skeleton_of(file)))
        os.utime(skeleton, (path.stat().st_mtime,) * 2)
        assert own(judge(skeleton).health) == cold, path


# The last two folders take minutes, so they run only when THOROUGH is set.
@pytest.mark.parametrize("folder", FOLDERS if os.environ.get("THOROUGH") else FOLDERS[:2])
def test_line_by_line_ends_the_same_and_never_warns_on_the_way(tmp_path, folder):
    for number, path in enumerate(transcripts(folder)):
        whole = own(judge(path).health)
        loud = {rule for rule, level, *_ in whole if level != "notice"}
        checker = SessionChecker(growing := tmp_path / f"{number}.jsonl", Environment())
        with growing.open("wb", buffering=0) as file:
            for line in path.read_bytes().splitlines(keepends=True):
                file.write(line)
                if line.startswith(b"//"):
                    # The file's owner added this comment before any line that identifies the file as a transcript.
                    continue
                list(checker.catch_up())
                assert checker.evaluate(settled=False).health.verdict in ("ok", "unknown") or loud, path
        os.utime(growing, (path.stat().st_mtime,) * 2)
        list(checker.catch_up())
        assert own(checker.evaluate(settled=True).health) == whole, path
