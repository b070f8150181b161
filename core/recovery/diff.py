"""Formats the difference between two versions of a file as a patch."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

_MAX_LINES_FOR_MINIMAL_DIFF = 20_000  # Finding the shortest patch takes quadratic memory.


def unified_diff(path: str, old: bytes | None, new: bytes | None) -> bytes:
    """Return a unified diff that `git apply` and `patch` accept."""
    hunks = list(_hunks(_lines(old), _lines(new)))
    if not hunks:
        return b""
    before = "/dev/null" if old is None else f"a/{path}"
    after = "/dev/null" if new is None else f"b/{path}"
    lines = [f"--- {before}\n+++ {after}\n".encode(), *hunks]
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _lines(content: bytes | None) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", content or b"")


class _FastMatcher(SequenceMatcher[bytes]):
    """Groups changes into hunks with difflib, but finds them with rapidfuzz, as difflib takes quadratic time."""

    def __init__(self, old: list[bytes], new: list[bytes]) -> None:
        super().__init__(None, [], [])
        self._old, self._new = old, new

    def get_opcodes(self) -> list[Any]:
        from rapidfuzz.distance import Indel, Levenshtein

        is_small = max(len(self._old), len(self._new)) <= _MAX_LINES_FOR_MINIMAL_DIFF
        return list((Indel if is_small else Levenshtein).opcodes(self._old, self._new).as_list())


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    for group in _FastMatcher(old, new).get_grouped_opcodes():
        yield f"@@ -{_span(group[0][1], group[-1][2])} +{_span(group[0][3], group[-1][4])} @@\n".encode()
        added: list[bytes] = []  # Added lines are printed after the lines that they replace.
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
    if length == 0:
        return f"{start},0"
    if length == 1:
        return str(start + 1)
    return f"{start + 1},{length}"
