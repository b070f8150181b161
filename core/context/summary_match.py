"""Checks whether a compaction summary mentions a prompt, by word overlap alone."""

import re

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2}|[^\W_]{3,}|\d+")
_STEM_LENGTH = 5
_STOP_WORDS = frozenset(
    """the and for that this with you your are was were has have had not but can could would should will shall may
    its it's our out all any now then than them they there here what when where which who why how also just please
    yes okay yeah sure thanks thank let lets let's get got make made want need does did doing done don didn doesn
    from into onto about over some more like use using very too one way well good great fine looks look see know
    think try again still going ahead continue carry proceed never always must only ever""".split()  # noqa: SIM905
)
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n")
_INSTRUCTION = re.compile(
    r"(?:^|[,:] |\b(?:and|but|please|also|you|we|just|should|must) )"
    r"(?:never|always|do not|don'?t|must(?:n'?t)?|avoid|stop \w+ing|only (?:ever|use)|no more)\b"
    r"(?! (?:know|think|see|understand|have|like|care|mind|want to|get|worry|remember|need|be\b))"
    r"|\b(?:from now on|going forward|remember (?:to|that)|under no circumstances|at all times)\b",
    re.IGNORECASE,
)
_MAX_PROMPT_CHARS = 1_500  # A longer prompt is mostly pasted text.
_OPENING_CHARS = 160  # The rest of a prompt may be a pasted log.
_MAX_INSTRUCTION_CHARS = 300
_MIN_PROMPT_OVERLAP = 0.5
_MIN_INSTRUCTION_OVERLAP = 0.66


def standing_instructions(prompt: str) -> list[str]:
    """Return the sentences of a prompt that read as rules for the rest of the session."""
    if len(prompt) > _MAX_PROMPT_CHARS:
        return []
    sentences = (sentence.replace("’", "'").strip(" -*") for sentence in _SENTENCE_END.split(prompt))
    statements = (each for each in sentences if len(each) <= _MAX_INSTRUCTION_CHARS and not each.endswith("?"))
    return [statement for statement in statements if _INSTRUCTION.search(statement) and content_words(statement)]


class SummaryMatcher:
    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = [content_words(line) for line in text.split("\n")]
        self._stems = set().union(*self._lines)

    def mentions(self, prompt: str) -> bool:
        """Return whether the summary mentions a prompt. One with only common words, such as "yes", always counts."""
        whole = content_words(prompt[:_MAX_PROMPT_CHARS])
        opening = content_words(prompt[:_OPENING_CHARS])
        return any(len(stems & self._stems) >= len(stems) * _MIN_PROMPT_OVERLAP for stems in (whole, opening))

    def repeats(self, instruction: str) -> bool:
        """Return whether the summary restates an instruction.

        The words must appear on one line, because a summary may name the same file for another reason.
        """
        stems = content_words(instruction)
        return any(len(stems & line) >= len(stems) * _MIN_INSTRUCTION_OVERLAP for line in self._lines)

    def names(self, path: str) -> bool:
        name = path.replace("\\", "/").rpartition("/")[2]
        return re.search(rf"(?<![\w.-]){re.escape(name)}(?!\w)", self._text) is not None


def content_words(text: str) -> set[str]:
    """Return the stems of the words in a text, excluding stop words."""
    return {word.removesuffix("s")[:_STEM_LENGTH] for word in _WORD.findall(text.lower()) if word not in _STOP_WORDS}
