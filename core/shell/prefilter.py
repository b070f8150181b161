"""A cheap test for the effects that a command line might have, so that most lines are never parsed.

It only looks for the table's words anywhere in the line. It can report an effect that the parser then rules out, but
it never misses one that the parser would find. The hook's fast path uses it, so it must import nothing slow.
"""

from functools import lru_cache

from .effects import ANY_PROGRAM, CHECK_WORDS, NO_MORE_OPERANDS, REDIRECT, TABLE, ShellEffect

_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_SEPARATORS_TO_SPACES = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))
_QUOTES = b"\"'\\"
_REDIRECT = REDIRECT.encode()


def _required_words(pattern: str) -> list[frozenset[bytes]]:
    """Return the alternatives for each part of a table pattern that must appear in a line as a whole word."""
    parts = [part.split("|") for part in pattern.split() if part not in (ANY_PROGRAM, NO_MORE_OPERANDS)]
    # A short option can be combined with others, as in `-ni`, so it may not appear as a word.
    whole_words = (part for part in parts if not any(word[0] == "-" and len(word) == 2 for word in part))
    return [frozenset(map(str.encode, part)) for part in whole_words]


_ROWS = [(_required_words(pattern), effects) for pattern, effects in TABLE.items() if effects & ~ShellEffect.DRY_RUN]
_KEYWORDS = frozenset().union(*(part for parts, _ in _ROWS for part in parts))


def possible_effects(line: str) -> int:
    """Return every `ShellEffect` that the line might have, apart from UNKNOWN and UNLISTED, which any line might."""
    data = line.encode(errors="replace").replace(b"\\\n", b"")
    words = data.translate(_SEPARATORS_TO_SPACES, _QUOTES).split()
    if _REDIRECT in data:
        words.append(_REDIRECT)
    effects = _effects_of_keywords(_KEYWORDS.intersection(words))
    if any(map(line.__contains__, CHECK_WORDS)):
        effects |= ShellEffect.CHECK
    if effects & ShellEffect.HTTP:
        effects |= ShellEffect.READS_REMOTE | ShellEffect.WEB_WRITE
        if any(map(_may_name_put_or_patch, words)):
            effects |= ShellEffect.REPLACES_REMOTE
    return effects


@lru_cache(maxsize=4096)
def _effects_of_keywords(keywords: frozenset[bytes]) -> int:
    found = 0
    for parts, effects in _ROWS:
        if not (keywords.isdisjoint(parts[0]) or any(map(keywords.isdisjoint, parts))):  # The first is quick to test.
            found |= effects
    return found


def _may_name_put_or_patch(word: bytes) -> bool:
    uploads = word == b"--upload-file" or (word.startswith(b"-") and b"T" in word)
    return uploads or word.upper().endswith((b"PUT", b"PATCH"))
