"""The difference between two versions of a file, as a patch."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

_MOST_LINES_FOR_THE_SHORTEST = 20_000  # the shortest patch takes memory by the square


def unified_diff(path: str, old: bytes | None, new: bytes | None) -> bytes:
    """A patch that `git apply` and `patch` accept."""
    hunks = list(_hunks(_lines(old), _lines(new)))
    if not hunks:
        return b""
    before = "/dev/null" if old is None else f"a/{path}"
    after = "/dev/null" if new is None else f"b/{path}"
    lines = [f"--- {before}\n+++ {after}\n".encode(), *hunks]
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _lines(content: bytes | None) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", content or b"")


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    from rapidfuzz.distance import Indel, Levenshtein  # difflib's own matching takes time by the square

    metric = Indel if max(len(old), len(new)) <= _MOST_LINES_FOR_THE_SHORTEST else Levenshtein
    matcher = SequenceMatcher[bytes](None, [], [])
    matcher.opcodes = metric.opcodes(old, new).as_list()  # type: ignore[attr-defined]
    for group in matcher.get_grouped_opcodes():
        yield f"@@ -{_span(group[0][1], group[-1][2])} +{_span(group[0][3], group[-1][4])} @@\n".encode()
        added: list[bytes] = []  # they go after the lines that they replace
        for action, old_start, old_end, new_start, new_end in group:
            if action == "equal":
                yield from (*added, *(b" " + line for line in old[old_start:old_end]))
                added = []
            else:
                yield from (b"-" + line for line in old[old_start:old_end])
                added += (b"+" + line for line in new[new_start:new_end])
        yield from added


def _span(start: int, end: int) -> str:
    length = end - start
    return str(start + 1) if length == 1 else f"{start + 1 if length else start},{length}"
