"""Whether a summary mentions a prompt, judged by their words alone."""

import re

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2}|[^\W_]{3,}|\d+")
_STEM = 5  # letters
_COMMON = frozenset(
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
_SHORT_PROMPT = 1_500  # characters; a longer one is mostly pasted
_OPENING = 160  # characters; what follows may be a pasted log
_LONGEST_INSTRUCTION = 300
_PROMPT_SHARE, _INSTRUCTION_SHARE = 0.5, 0.66


def standing_instructions(prompt: str) -> list[str]:
    """The sentences that read as rules for the rest of the session."""
    if len(prompt) > _SHORT_PROMPT:
        return []
    sentences = (sentence.replace("’", "'").strip(" -*") for sentence in _SENTENCE_END.split(prompt))
    statements = (each for each in sentences if len(each) <= _LONGEST_INSTRUCTION and not each.endswith("?"))
    return [statement for statement in statements if _INSTRUCTION.search(statement) and content_words(statement)]


class SummaryMatcher:
    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = [content_words(line) for line in text.split("\n")]
        self._stems = set().union(*self._lines)

    def mentions(self, prompt: str) -> bool:
        """A prompt with no words of its own, such as "yes", has nothing to lose."""
        whole, opening = content_words(prompt[:_SHORT_PROMPT]), content_words(prompt[:_OPENING])
        return any(len(stems & self._stems) >= len(stems) * _PROMPT_SHARE for stems in (whole, opening))

    def repeats(self, instruction: str) -> bool:
        """Its words must stand together, as a summary may name the same file for another reason."""
        stems = content_words(instruction)
        return any(len(stems & line) >= len(stems) * _INSTRUCTION_SHARE for line in self._lines)

    def names(self, path: str) -> bool:
        name = path.replace("\\", "/").rpartition("/")[2]
        return re.search(rf"(?<![\w.-]){re.escape(name)}(?!\w)", self._text) is not None


def content_words(text: str) -> set[str]:
    """The stems of all but its common words."""
    return {word.removesuffix("s")[:_STEM] for word in _WORD.findall(text.lower()) if word not in _COMMON}
