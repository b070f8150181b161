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
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_PASTED_LINE = re.compile(
    r"^\s*(?:\d+:\d+\s|\S+:\d+[:(]|[$>│|⎿✖✗]|at \S|\[?\d{2,4}[-:]\d\d)"
    r"|^\W{0,3}(?:warning|error|WARN|ERROR|INFO|FAIL)\w*[:\]]"
    r"|\S {2,}\S.* {2,}\S"
)
_ENGLISH = re.compile(r"\b(?:the|and|that|this|with|you|for|not|was|is|to|of|it|please)\b")
_OTHER_LANGUAGE = re.compile(
    r"[^\W\x00-\x7f]|\b(?:que|por|para|una?|los|las|del|les|des|est|une|pas|pour|und|nicht|das|ist|bitte|het|een|che)\b"
)
_MIN_PROMPT_WORDS = 3
_MAX_PROMPT_CHARS = 1_500  # A longer prompt is mostly pasted text.
_OPENING_CHARS = 160  # The rest of a prompt may be a pasted log.
_MAX_INSTRUCTION_CHARS = 300
_MIN_PROMPT_OVERLAP = 0.5
_MIN_INSTRUCTION_OVERLAP = 0.66


def own_text(prompt: str) -> str:
    """Return a prompt without the code blocks, logs and quotations that were pasted into it."""
    lines = _FENCED.sub("", prompt[: 4 * _MAX_PROMPT_CHARS]).split("\n")
    return "\n".join(line for line in lines if not _PASTED_LINE.search(line))


def standing_instructions(prompt: str) -> list[str]:
    """Return the sentences of a prompt that read as rules for the rest of the session."""
    if len(prompt) > _MAX_PROMPT_CHARS:
        return []
    sentences = (sentence.replace("’", "'").strip(" -*") for sentence in _SENTENCE_END.split(own_text(prompt)))
    statements = (each for each in sentences if len(each) <= _MAX_INSTRUCTION_CHARS and not each.endswith("?"))
    return [statement for statement in statements if _INSTRUCTION.search(statement) and content_words(statement)]


class SummaryMatcher:
    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = [content_words(line) for line in text.split("\n")]
        self._stems = set().union(*self._lines)
        self._is_english = len(_ENGLISH.findall(text)) * 10 >= len(_OTHER_LANGUAGE.findall(text))

    def mentions(self, prompt: str) -> bool:
        """Return whether the summary mentions a prompt. One that says little, such as "commit it", always counts."""
        whole = content_words(prompt[:_MAX_PROMPT_CHARS])
        opening = content_words(prompt[:_OPENING_CHARS])
        if len(whole) < _MIN_PROMPT_WORDS:
            return True
        return any(len(stems & self._stems) >= len(stems) * _MIN_PROMPT_OVERLAP for stems in (whole, opening))

    def shares_language_with(self, prompt: str) -> bool:
        """Return whether word overlap can say anything. A summary is often in English when the prompts are not."""
        return _is_english(prompt) == self._is_english

    def repeats(self, instruction: str) -> bool:
        """Return whether the summary restates an instruction.

        The words must appear on one line, because a summary may name the same file for another reason.
        """
        stems = content_words(instruction)
        return any(len(stems & line) >= len(stems) * _MIN_INSTRUCTION_OVERLAP for line in self._lines)

    def has(self, name: str) -> bool:
        return re.search(rf"(?<!\w){re.escape(name)}(?!\d)", self._text) is not None

    def names(self, path: str) -> bool:
        name = path.replace("\\", "/").rpartition("/")[2]
        return re.search(rf"(?<![\w.-]){re.escape(name)}(?!\w)", self._text) is not None


def _is_english(prompt: str) -> bool:
    text = prompt[:_MAX_PROMPT_CHARS].lower()
    return len(_ENGLISH.findall(text)) >= len(_OTHER_LANGUAGE.findall(text))


def content_words(text: str) -> set[str]:
    """Return the stems of the words in a text, excluding stop words."""
    return {word.removesuffix("s")[:_STEM_LENGTH] for word in _WORD.findall(text.lower()) if word not in _STOP_WORDS}
