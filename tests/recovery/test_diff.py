import random
import subprocess

import pytest

from tests.builder import needs_git
from tipwatch.core.recovery import diff


@needs_git
@pytest.mark.parametrize("most_lines", [0, 1000])
def test_git_applies_any_patch(tmp_path, monkeypatch, most_lines):
    monkeypatch.setattr(diff, "_MAX_LINES_FOR_MINIMAL_DIFF", most_lines)
    chance, patch, expected = random.Random(0), b"", {}
    for number in range(60):
        lines = [b"%d\n" % chance.randrange(12) for _ in range(chance.randrange(1, 40))]
        changed = [line * chance.choices((0, 1, 2), (1, 8, 1))[0] for line in lines]
        old, new = (b"".join(side) + chance.choice((b"", b"end")) for side in (lines, [b"new\n", *changed]))
        (tmp_path / str(number)).write_bytes(old)
        patch += diff.unified_diff(str(number), old, new)
        expected[str(number)] = new
    subprocess.run(["git", "apply"], input=patch, cwd=tmp_path, check=True)
    assert {name: (tmp_path / name).read_bytes() for name in expected} == expected
